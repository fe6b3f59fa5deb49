/*
 * The comb for secret multiples of G: BLOCKS x SPACING additions, and SPACING - 1 doublings. The
 * first WIDE blocks have one more tooth, and so two pages of entries.
 *
 * Public multiples come from a table of 2^(G_WINDOW - 2) odd ones.
 */
#ifndef ETCH_CRYPTO_COMB_SHAPE_H
#define ETCH_CRYPTO_COMB_SHAPE_H

#include "cpu.h"

#if defined(CONFIG_ETCH_CRYPTO_SMALL)
#define COMB_BLOCKS  2
#define COMB_TEETH   5
#define COMB_SPACING 26
#define COMB_WIDE    0
#define G_WINDOW     4
#elif KERNEL_UMAAL
/* Additions are so cheap here that scanning longer tables would gain nothing. */
#define COMB_BLOCKS  13
#define COMB_TEETH   5
#define COMB_SPACING 4
#define COMB_WIDE    0
#define G_WINDOW     8
#else
#define COMB_BLOCKS  10
#define COMB_TEETH   6
#define COMB_SPACING 4
#define COMB_WIDE    4
#define G_WINDOW     8
#endif

#define COMB_PAGES   (COMB_BLOCKS + COMB_WIDE)
#define COMB_ENTRIES (1 << (COMB_TEETH - 1))

#endif
