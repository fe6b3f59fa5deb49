/* Account addresses. */
#ifndef ETCH_ADDRESS_H
#define ETCH_ADDRESS_H

#include <etch/secp256k1.h>

#include <stdbool.h>

#define ETCH_ADDRESS_SIZE      20
#define ETCH_ADDRESS_TEXT_SIZE 43

void etch_address_from_public_key(uint8_t out[ETCH_ADDRESS_SIZE], const uint8_t public_key[64]);

/** "0x" and 40 digits, in EIP-55's mixed case. */
void etch_address_format(char out[ETCH_ADDRESS_TEXT_SIZE],
			 const uint8_t address[ETCH_ADDRESS_SIZE]);

/** Whether @p address made this signature: r, low s, and a recovery id of 0 or 1. */
bool etch_address_signed(const uint8_t address[ETCH_ADDRESS_SIZE], const uint8_t digest[32],
			 const uint8_t signature[65]);

/** keccak256(0x19, @p purpose, @p device, @p body): what relays and owners sign for a device. */
void etch_address_notice_digest(uint8_t out[32], const char *purpose,
				const uint8_t device[ETCH_ADDRESS_SIZE], const uint8_t *body,
				size_t size);

#endif
