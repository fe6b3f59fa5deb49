/* What the RLP writer, the reader and the transaction encoder share. */
#ifndef ETCH_RLP_FORMAT_H
#define ETCH_RLP_FORMAT_H

#include <etch/rlp.h>

#define RLP_STRING     0x80U
#define RLP_LIST       0xc0U
#define RLP_SHORT_MAX  55U
#define RLP_PREFIX_MAX 9

/** Writes only the prefix of a string or list whose body has @p size bytes. */
void etch_rlp_put_prefix(struct etch_rlp_writer *writer, uint8_t kind, size_t size);

/** Writes a big-endian integer without its leading zeros. @p size is a multiple of 4. */
void etch_rlp_put_integer(struct etch_rlp_writer *writer, const uint8_t *bytes, size_t size);

#endif
