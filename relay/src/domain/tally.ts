/** What one piece of work added to the relay's totals. See `samples` in the schema. */
export class Tally {
  stored = 0;
  storedMs = 0;
  finalised = 0;
  readings = 0;
  finalMs = 0;
  spentGwei = 0;

  add(other: Tally): void {
    this.stored += other.stored;
    this.storedMs += other.storedMs;
    this.finalised += other.finalised;
    this.readings += other.readings;
    this.finalMs += other.finalMs;
    this.spentGwei += other.spentGwei;
  }

  get empty(): boolean {
    return this.stored + this.finalised + this.spentGwei === 0;
  }
}
