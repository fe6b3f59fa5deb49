/* Lets Mbed TLS use its freed big numbers again, without going to the heap for each. */
#ifndef ETCH_PSA_SPARE_BLOCKS_H
#define ETCH_PSA_SPARE_BLOCKS_H

#ifdef CONFIG_ETCH_SIGNER_PSA_SPARE_BLOCKS

/** Until the end, blocks that this thread frees are wiped and kept for it. One thread at a time. */
void etch_spare_blocks_begin(void);

/** Gives them all back to the heap. */
void etch_spare_blocks_end(void);

#else

static inline void etch_spare_blocks_begin(void)
{
}

static inline void etch_spare_blocks_end(void)
{
}

#endif

#endif
