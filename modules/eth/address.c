#include <etch/address.h>

#include <etch/hex.h>
#include <etch/keccak.h>

#include <string.h>

void etch_address_from_public_key(uint8_t out[ETCH_ADDRESS_SIZE], const uint8_t public_key[64])
{
	uint8_t hash[32];

	etch_keccak256(hash, public_key, 64);
	memcpy(out, &hash[sizeof(hash) - ETCH_ADDRESS_SIZE], ETCH_ADDRESS_SIZE);
}

void etch_address_format(char out[ETCH_ADDRESS_TEXT_SIZE], const uint8_t address[ETCH_ADDRESS_SIZE])
{
	char *digits = &out[2];
	uint8_t hash[32];

	out[0] = '0';
	out[1] = 'x';
	etch_hex_encode(digits, address, ETCH_ADDRESS_SIZE);
	etch_keccak256(hash, (const uint8_t *)digits, 2 * ETCH_ADDRESS_SIZE);
	for (int i = 0; i < 2 * ETCH_ADDRESS_SIZE; i++) {
		if (digits[i] >= 'a' && (hash[i / 2] & (i % 2 == 0 ? 0x80 : 0x08)) != 0) {
			digits[i] = (char)(digits[i] - 'a' + 'A');
		}
	}
}

bool etch_address_signed(const uint8_t address[ETCH_ADDRESS_SIZE], const uint8_t digest[32],
			 const uint8_t signature[65])
{
	struct etch_signature parts = {.recovery = signature[64]};
	uint8_t public_key[64];
	uint8_t signer[ETCH_ADDRESS_SIZE];

	memcpy(parts.r, signature, sizeof(parts.r));
	memcpy(parts.s, &signature[32], sizeof(parts.s));
	if (parts.recovery > 1 || etch_secp256k1_recover(public_key, &parts, digest) != 0) {
		return false;
	}
	etch_address_from_public_key(signer, public_key);
	return memcmp(signer, address, sizeof(signer)) == 0;
}

void etch_address_notice_digest(uint8_t out[32], const char *purpose,
				const uint8_t device[ETCH_ADDRESS_SIZE], const uint8_t *body,
				size_t size)
{
	/* EIP-191's first byte, which no transaction starts with. */
	static const uint8_t not_a_transaction = 0x19;
	struct etch_keccak hash;

	etch_keccak_init(&hash);
	etch_keccak_update(&hash, &not_a_transaction, 1);
	etch_keccak_update(&hash, (const uint8_t *)purpose, strlen(purpose));
	etch_keccak_update(&hash, device, ETCH_ADDRESS_SIZE);
	etch_keccak_update(&hash, body, size);
	etch_keccak_final(&hash, out);
}
