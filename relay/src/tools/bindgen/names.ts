// Identifiers for C.

/** Keywords of C and C++, and lower-case macros of their libraries and compilers. */
const RESERVED = new Set(
  `alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class compl
  complex concept const constexpr continue default delete do double else enum errno explicit export
  extern false float for friend goto i386 if inline int linux long mutable namespace new noexcept
  noreturn not not_eq nullptr offsetof operator or or_eq private protected public register requires
  restrict return short signed size_t sizeof static static_assert stderr stdin stdout struct switch
  template this thread_local throw true try typedef typeid typename typeof union unix unsigned
  using virtual void volatile while xor xor_eq`.split(/\s+/),
);

/** Empty if the text has no letter or digit. */
export function snakeCase(text: string): string {
  return text
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1_$2")
    .replace(/[^A-Za-z\d]+/g, "_")
    .replace(/^_|_$/g, "")
    .toLowerCase();
}

export function memberName(text: string, position: number): string {
  const name = snakeCase(text);
  if (!/^[a-z]/.test(name)) return `arg${name || position}`;
  return RESERVED.has(name) ? `${name}_` : name;
}

/** One scope's names. */
export class Names {
  private readonly uses = new Map<string, number>();

  /** The name itself the first time, then with _2, _3 and so on. */
  claim(name: string): string {
    const use = (this.uses.get(name) ?? 0) + 1;
    this.uses.set(name, use);
    return use === 1 ? name : this.claim(`${name}_${use}`);
  }
}
