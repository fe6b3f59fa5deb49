/*
 * Answers one line with one line: lower-case hex, or "error". It uses no stdio, so that it also
 * runs on bare metal. Fields are hex without "0x", integers may have an odd number of digits, and
 * "-" is empty. It signs with no extra entropy and no policy.
 *
 *   address KEY
 *   keccak DATA
 *   root LEAF LEAF ...                   the SHA-256 tree of RFC 9162
 *   tx TYPE KEY CHAIN NONCE TIP FEE GAS TO VALUE DATA [ACCESS AUTHORIZATIONS]
 *   message KEY DATA                     EIP-191: r, s and v
 *   authorize KEY CHAIN DELEGATE NONCE   EIP-7702: an item for AUTHORIZATIONS
 *   rlp DATA                             decoded, then encoded again; at most 8 kB
 *
 * ACCESS and AUTHORIZATIONS are the list's items in RLP, without its prefix.
 */
#ifndef ETCH_DRIVER_H
#define ETCH_DRIVER_H

/** Overwrites @p line. Calls @p print with each piece of the answer, the newline included. */
void driver_answer(char *line, void (*print)(const char *text));

#endif
