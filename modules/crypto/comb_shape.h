/* The comb for multiples of G: BLOCKS x SPACING additions, and SPACING - 1 doublings. */
#ifndef ETCH_CRYPTO_COMB_SHAPE_H
#define ETCH_CRYPTO_COMB_SHAPE_H

#ifdef CONFIG_ETCH_CRYPTO_SMALL
#define COMB_BLOCKS  2
#define COMB_TEETH   5
#define COMB_SPACING 26
#else
#define COMB_BLOCKS  11
#define COMB_TEETH   6
#define COMB_SPACING 4
#endif

#define COMB_ENTRIES (1 << (COMB_TEETH - 1))

#endif
