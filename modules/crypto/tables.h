/* What generate_tables.py derives, and writes to tables.c. */
#ifndef ETCH_CRYPTO_TABLES_H
#define ETCH_CRYPTO_TABLES_H

#include "comb_shape.h"

#include <stdint.h>

extern const uint32_t etch_sha256_initial[8];
extern const uint32_t etch_sha256_rounds[64];
/* HMAC-SHA-256's inner and outer states once they have taken a key of zeros. */
extern const uint32_t etch_hmac_zero_key[2][8];
extern const uint64_t etch_blake2b_initial[8];
extern const uint64_t etch_keccak_rounds[24];
/* The same, each as its even bits and then its odd bits. */
extern const uint32_t etch_keccak_round_halves[48];

/* The field's size, the group's order, and 2^256 less each. */
extern const uint32_t etch_curve_p[8];
extern const uint32_t etch_curve_n[8];
extern const uint32_t etch_curve_p_complement[8];
extern const uint32_t etch_curve_n_complement[8];
extern const uint32_t etch_curve_g[2][8];

/* lambda (x, y) = (beta x, y). The rest splits a scalar into two of 128 bits. */
extern const uint32_t etch_glv_lambda[8];
extern const uint32_t etch_glv_beta[8];
extern const uint32_t etch_glv_rounders[2][8];
extern const uint32_t etch_glv_basis[2][8];

/* G, 3 G, 5 G and so on, each as X and Y. */
extern const uint32_t etch_odd_multiples[1 << (G_WINDOW - 2)][2][8];

/* For each page, every entry's X and then every entry's Y. comb.c says what they are. */
extern const uint32_t etch_comb_table[COMB_PAGES][2][COMB_ENTRIES][8];
extern const uint32_t etch_comb_bias[8];
/* The digits that the comb's first round takes. */
extern const uint32_t etch_comb_first_round[8];

/* What makes the offsets in blinding.c cancel their points: a factor and an addend; an addend. */
extern const uint32_t etch_blinding_start[2][8];
extern const uint32_t etch_blinding_step[8];

#endif
