/* The tag, length and value fields of SE05x commands, and the DER of its signatures. */
#ifndef ETCH_SE05X_TLV_H
#define ETCH_SE05X_TLV_H

#include <etch/rlp.h>
#include <etch/secp256k1.h>

/** Writes a field of under 128 bytes, and returns how much it wrote. */
size_t etch_tlv_put(uint8_t *out, uint8_t tag, const uint8_t *value, size_t size);

/** Takes one field off the front of @p input. False if it has another tag or is malformed. */
bool etch_tlv_take(struct etch_span *input, struct etch_span *out, uint8_t tag);

/** Sets r and s, and not the recovery id. Returns 0 or -EBADMSG. */
int etch_der_signature(struct etch_signature *out, struct etch_span der);

#endif
