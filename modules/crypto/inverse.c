/*
 * Bernstein and Yang's constant-time inversion ("safegcd"), starting from delta = 1/2, for which
 * 590 division steps are enough for any 256-bit input. Throughout, f = d a and g = e a modulo the
 * modulus; at the end g is 0 and f is 1 or -1.
 */
#include "inverse.h"

#define STEPS        600
#define PACKED_STEPS 15

/* A limb times a matrix entry, three times over, must fit in wide_t. */
#if CPU_SHORT_MULTIPLY
typedef int32_t wide_t;
#define LIMB_BITS 15
#else
typedef int64_t wide_t;
#define LIMB_BITS 30
#endif

/* A number is LIMBS limbs from 0 to LIMB_MASK, but for the last, which has the sign. */
#define LIMBS     (270 / LIMB_BITS)
#define LIMB_MASK ((1 << LIMB_BITS) - 1)

/* Both moduli are 2^256 less a number of at most 129 bits. Written so, they have limbs of zero. */
#define IS_ZERO_IN_MODULUS(limb) ((limb) > 128 / LIMB_BITS && (limb) < LIMBS - 1)

/* After k steps, 2^k (f, g) has become (u f + v g, q f + r g). Each row's sizes sum to <= 2^k. */
struct matrix {
	int32_t u, v, q, r;
};

/* Only the low bits of f and g steer the steps. zeta is -(delta + 1/2). */
struct steering {
	uint32_t f, g, zeta;
};

/* Negated, entries are from -2^15 to 2^15 - 1, so two share a word. */
INLINE void unpack_row(int32_t *first, int32_t *second, uint32_t row)
{
	*first = (int16_t)row;
	*second = (int32_t)(row - (uint32_t)*first) >> 16;
}

/* Gives the matrix negated. That only changes the signs of f, g, d and e together. */
static OWN_FRAME void packed_steps(struct steering *steering, struct matrix *out)
{
	uint32_t f = steering->f;
	uint32_t g = steering->g;
	uint32_t zeta = steering->zeta;
	uint32_t f_row = 0 - 1U;
	uint32_t g_row = 0 - (1U << 16);

	UNROLLED
	for (size_t i = 0; i < PACKED_STEPS; i++) {
		uint32_t odd = opaque(g & 1);
		uint32_t swap = opaque(odd & zeta >> 31);
		/* An odd g gains f, or loses it if the two are to swap. */
		uint32_t times = opaque(odd - 2 * swap);

		g += times * f;
		g_row += times * f_row;
		f += swap * g;
		f_row += swap * g_row;
		zeta = (zeta ^ (uint32_t)((int32_t)times >> 31)) - 1;
		g = opaque(g >> 1);
		f_row <<= 1;
	}
	*steering = (struct steering){f, g, zeta};
	unpack_row(&out->u, &out->v, f_row);
	unpack_row(&out->q, &out->r, g_row);
}

static void limb_of_steps(struct steering *steering, struct matrix *out)
{
	struct matrix a;
	struct matrix b;

	if (LIMB_BITS == PACKED_STEPS) {
		packed_steps(steering, out);
		return;
	}
	packed_steps(steering, &a);
	packed_steps(steering, &b);
	*out = (struct matrix){b.u * a.u + b.v * a.q, b.u * a.v + b.v * a.r, b.q * a.u + b.r * a.q,
			       b.q * a.v + b.r * a.r};
}

/* Numbers that change together lie side by side, so that one instruction can load or store both. */
struct __attribute__((aligned(8))) pair {
	int32_t a, b;
};

INLINE struct pair load_pair(const struct pair *pair)
{
#if KERNEL_THUMB2
	struct pair loaded;

	/* Early Cortex-M3s mishandle an LDRD that loads its own base register. */
	__asm__("ldrd %0, %1, %2" : "=&r"(loaded.a), "=&r"(loaded.b) : "m"(*pair));
	return loaded;
#else
	return (struct pair){pair->a, pair->b};
#endif
}

INLINE void store_pair(struct pair *out, int32_t a, int32_t b)
{
#if KERNEL_THUMB2
	__asm__("strd %1, %2, %0" : "=m"(*out) : "r"(a), "r"(b));
#else
	out->a = a;
	out->b = b;
#endif
}

/* Stops the compiler from widening factors outside the loop, and so multiplying 64 bits by 64. */
INLINE void keep_narrow(int32_t *a, int32_t *b)
{
	__asm__ volatile("" : "+r"(*a), "+r"(*b));
}

/*
 * (a, b) = (t (a, b) + multiples of the modulus) / 2^LIMB_BITS. The multiples make the division
 * exact, and add at most one modulus to the size. f and g divide exactly without them.
 */
INLINE void transform(struct pair pairs[LIMBS], struct matrix t, const int32_t *modulus,
		      uint32_t negated_inverse)
{
	int32_t a_times = 0;
	int32_t b_times = 0;
	wide_t a_sum = 0;
	wide_t b_sum = 0;

	UNROLLED
	for (size_t i = 0; i < LIMBS; i++) {
		struct pair pair = load_pair(&pairs[i]);

		keep_narrow(&t.u, &t.v);
		keep_narrow(&t.q, &t.r);
		a_sum += (wide_t)pair.a * t.u;
		b_sum += (wide_t)pair.a * t.q;
		a_sum += (wide_t)pair.b * t.v;
		b_sum += (wide_t)pair.b * t.r;
		if (modulus != NULL && i == 0) {
			a_times = (int32_t)((uint32_t)a_sum * negated_inverse & LIMB_MASK);
			b_times = (int32_t)((uint32_t)b_sum * negated_inverse & LIMB_MASK);
		}
		if (modulus != NULL && !IS_ZERO_IN_MODULUS(i)) {
			keep_narrow(&a_times, &b_times);
			a_sum += (wide_t)modulus[i] * a_times;
			b_sum += (wide_t)modulus[i] * b_times;
		}
		if (i > 0) {
			store_pair(&pairs[i - 1], (int32_t)(a_sum & LIMB_MASK),
				   (int32_t)(b_sum & LIMB_MASK));
		}
		a_sum >>= LIMB_BITS;
		b_sum >>= LIMB_BITS;
	}
	store_pair(&pairs[LIMBS - 1], (int32_t)a_sum, (int32_t)b_sum);
}

struct state {
	struct pair fg[LIMBS], de[LIMBS];
	int32_t modulus[LIMBS];
	uint32_t negated_inverse;
};

static OWN_FRAME void advance(struct state *state, const struct matrix *t)
{
	transform(state->fg, *t, NULL, 0);
	transform(state->de, *t, state->modulus, state->negated_inverse);
}

INLINE int32_t limb_of(const uint32_t a[WORDS], size_t index)
{
	size_t word = index * LIMB_BITS / 32;
	size_t shift = index * LIMB_BITS % 32;
	uint32_t above = word + 1 < WORDS ? a[word + 1] : 0;

	return (int32_t)((a[word] >> shift | above << 1 << (31 - shift)) & LIMB_MASK);
}

static OWN_FRAME void start(struct state *state, const uint32_t a[WORDS],
			    const uint32_t modulus[WORDS], const uint32_t complement[WORDS])
{
	uint32_t inverse = 0 - modulus[0];

	/* Newton's method doubles the 3 bits that are right at the start. */
	for (size_t i = 0; i < 4; i++) {
		inverse *= 2 + modulus[0] * inverse;
	}
	state->negated_inverse = inverse;
	UNROLLED
	for (size_t i = 0; i < LIMBS; i++) {
		state->modulus[i] = i < LIMBS - 1 ? -limb_of(complement, i) : 1 << 256 % LIMB_BITS;
		store_pair(&state->fg[i], limb_of(modulus, i), limb_of(a, i));
		store_pair(&state->de[i], 0, i == 0);
	}
}

/* Writes d f + 64 moduli. d is within 41 moduli of zero, so that is positive and under 2^263. */
static void to_words(uint32_t out[WORDS + 1], const struct state *state)
{
	int32_t sign = (int32_t)opaque((uint32_t)(state->fg[LIMBS - 1].a >> 31 | 1));
	wide_t sum = 0;

	UNROLLED
	for (size_t i = 0; i < LIMBS; i++) {
		size_t word = i * LIMB_BITS / 32;
		size_t shift = i * LIMB_BITS % 32;

		sum += (wide_t)state->modulus[i] * 64 + (int32_t)(state->de[i].a * sign);

		uint32_t limb = (uint32_t)sum & LIMB_MASK;

		out[word] |= limb << shift;
		out[word + 1] |= limb >> 1 >> (31 - shift);
		sum >>= LIMB_BITS;
	}
}

void etch_inverse(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t modulus[WORDS],
		  const uint32_t complement[WORDS])
{
	struct state state;
	struct steering steering = {.zeta = 0 - 1U};
	uint32_t result[WORDS + 1];

	start(&state, a, modulus, complement);
	for (size_t step = 0; step < STEPS; step += LIMB_BITS) {
		struct matrix t;

		steering.f = (uint32_t)state.fg[0].a;
		steering.g = (uint32_t)state.fg[0].b;
		limb_of_steps(&steering, &t);
		advance(&state, &t);
	}
	words_set(result, 0);
	result[WORDS] = 0;
	to_words(result, &state);

	uint32_t excess = result[WORDS];

	etch_words_multiply_add(result, complement, &excess, 1);
	etch_words_reduce(result, result[WORDS], modulus);
	words_copy(out, result);
}
