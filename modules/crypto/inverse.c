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

/* After k steps, 2^k (f, g) has become (u f + v g, q f + r g). Each row's sizes sum to <= 2^k. */
struct matrix {
	int32_t u, v, q, r;
};

/* Only the low bits of f and g steer the steps. zeta is -(delta + 1/2). */
struct steering {
	uint32_t f, g;
	int32_t zeta;
};

/* Entries are from 1 - 2^15 to 2^15, so two share a word. */
INLINE void unpack_row(int32_t *first, int32_t *second, uint32_t row)
{
	row += 0x7fff7fff;
	*first = (int32_t)(row & 0xffff) - 0x7fff;
	*second = (int32_t)(row >> 16) - 0x7fff;
}

static OWN_FRAME void packed_steps(struct steering *steering, struct matrix *out)
{
	uint32_t f = steering->f;
	uint32_t g = steering->g;
	int32_t zeta = steering->zeta;
	uint32_t f_row = 1;
	uint32_t g_row = 1 << 16;

	UNROLLED
	for (size_t i = 0; i < PACKED_STEPS; i++) {
		uint32_t swap = opaque(g & (uint32_t)zeta >> 31);
		/* An odd g gains f, or loses it if the two are to swap. */
		uint32_t times = opaque((g & 1) - 2 * swap);

		g += times * f;
		g_row += times * f_row;
		f += swap * g;
		f_row += swap * g_row;
		zeta = (zeta ^ (int32_t)times >> 31) - 1;
		g >>= 1;
		f_row <<= 1;
	}
	*steering = (struct steering){f, g, zeta};
	unpack_row(&out->u, &out->v, f_row);
	unpack_row(&out->q, &out->r, g_row);
}

static void limb_of_steps(struct steering *steering, struct matrix *out)
{
	packed_steps(steering, out);
	if (LIMB_BITS > PACKED_STEPS) {
		struct matrix a = *out;
		struct matrix b;

		packed_steps(steering, &b);
		*out = (struct matrix){b.u * a.u + b.v * a.q, b.u * a.v + b.v * a.r,
				       b.q * a.u + b.r * a.q, b.q * a.v + b.r * a.r};
	}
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
INLINE void transform(int32_t a[LIMBS], int32_t b[LIMBS], struct matrix t, const int32_t *modulus,
		      uint32_t negated_inverse)
{
	int32_t a_times = 0;
	int32_t b_times = 0;
	wide_t a_sum = 0;
	wide_t b_sum = 0;

	UNROLLED
	for (size_t i = 0; i < LIMBS; i++) {
		keep_narrow(&t.u, &t.v);
		keep_narrow(&t.q, &t.r);
		a_sum += (wide_t)a[i] * t.u;
		b_sum += (wide_t)a[i] * t.q;
		a_sum += (wide_t)b[i] * t.v;
		b_sum += (wide_t)b[i] * t.r;
		if (modulus != NULL && i == 0) {
			a_times = (int32_t)((uint32_t)a_sum * negated_inverse & LIMB_MASK);
			b_times = (int32_t)((uint32_t)b_sum * negated_inverse & LIMB_MASK);
		}
		if (modulus != NULL) {
			keep_narrow(&a_times, &b_times);
			a_sum += (wide_t)modulus[i] * a_times;
			b_sum += (wide_t)modulus[i] * b_times;
		}
		if (i > 0) {
			a[i - 1] = (int32_t)(a_sum & LIMB_MASK);
			b[i - 1] = (int32_t)(b_sum & LIMB_MASK);
		}
		a_sum >>= LIMB_BITS;
		b_sum >>= LIMB_BITS;
	}
	a[LIMBS - 1] = (int32_t)a_sum;
	b[LIMBS - 1] = (int32_t)b_sum;
}

struct state {
	int32_t f[LIMBS], g[LIMBS], d[LIMBS], e[LIMBS], modulus[LIMBS];
	uint32_t negated_inverse;
};

static OWN_FRAME void advance(struct state *state, const struct matrix *t)
{
	transform(state->f, state->g, *t, NULL, 0);
	transform(state->d, state->e, *t, state->modulus, state->negated_inverse);
}

static void to_limbs(int32_t out[LIMBS], const uint32_t a[WORDS])
{
	for (size_t i = 0; i < LIMBS; i++) {
		size_t word = i * LIMB_BITS / 32;
		size_t shift = i * LIMB_BITS % 32;
		uint32_t above = word + 1 < WORDS ? a[word + 1] : 0;

		out[i] = (int32_t)((a[word] >> shift | above << 1 << (31 - shift)) & LIMB_MASK);
	}
}

/* Writes d f + 64 moduli. d is within 41 moduli of zero, so that is positive and under 2^263. */
static void to_words(uint32_t out[WORDS + 1], const struct state *state)
{
	int32_t sign = (int32_t)opaque((uint32_t)(state->f[LIMBS - 1] >> 31 | 1));
	wide_t sum = 0;

	for (size_t i = 0; i < LIMBS; i++) {
		size_t word = i * LIMB_BITS / 32;
		size_t shift = i * LIMB_BITS % 32;

		sum += (wide_t)state->modulus[i] * 64 + (int32_t)(state->d[i] * sign);

		uint32_t limb = (uint32_t)sum & LIMB_MASK;

		out[word] |= limb << shift;
		out[word + 1] |= limb >> 1 >> (31 - shift);
		sum >>= LIMB_BITS;
	}
}

void etch_inverse(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t modulus[WORDS],
		  const uint32_t complement[WORDS])
{
	struct state state = {.e = {1}, .negated_inverse = 0 - modulus[0]};
	struct steering steering = {.zeta = -1};
	uint32_t result[WORDS + 1] = {0};

	/* Newton's method doubles the 3 bits that are right at the start. */
	for (size_t i = 0; i < 4; i++) {
		state.negated_inverse *= 2 + modulus[0] * state.negated_inverse;
	}
	to_limbs(state.modulus, modulus);
	to_limbs(state.f, modulus);
	to_limbs(state.g, a);
	for (size_t step = 0; step < STEPS; step += LIMB_BITS) {
		struct matrix t;

		steering.f = (uint32_t)state.f[0];
		steering.g = (uint32_t)state.g[0];
		limb_of_steps(&steering, &t);
		advance(&state, &t);
	}
	to_words(result, &state);

	uint32_t excess = result[WORDS];

	etch_words_multiply_add(result, complement, &excess, 1);
	etch_words_reduce(result, result[WORDS], modulus);
	words_copy(out, result);
}
