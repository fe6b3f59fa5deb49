#include <etch/intkey.h>
#include <etch/sha512.h>

#include <errno.h>
#include <string.h>

/* RFC 8949. */
#define CBOR_ONE_BYTE 24
#define CBOR_TEXT     0x60
#define CBOR_MAP      0xa0

/* For text under 24 bytes. */
static uint8_t *put_text(uint8_t *out, const char *text)
{
	*out++ = (uint8_t)(CBOR_TEXT | strlen(text));
	while (*text != '\0') {
		*out++ = (uint8_t)*text++;
	}
	return out;
}

static uint8_t *put_number(uint8_t *out, uint32_t value)
{
	int size = value < CBOR_ONE_BYTE ? 0 : value <= 0xff ? 1 : value <= 0xffff ? 2 : 4;

	*out++ = (uint8_t)(size == 0 ? value : CBOR_ONE_BYTE + (uint32_t)size / 2);
	while (size-- > 0) {
		*out++ = (uint8_t)(value >> 8 * size);
	}
	return out;
}

int etch_intkey_tx(struct etch_sawtooth_tx *out, uint8_t payload[ETCH_INTKEY_PAYLOAD_MAX],
		   const char *verb, const char *name, uint32_t value)
{
	size_t size = strlen(name);
	bool valid =
		size > 0 && size <= ETCH_INTKEY_NAME_MAX &&
		(strcmp(verb, "set") == 0 || strcmp(verb, "inc") == 0 || strcmp(verb, "dec") == 0);

	for (size_t i = 0; valid && i < size; i++) {
		valid = name[i] >= ' ' && name[i] <= '~';
	}
	if (!valid) {
		return -EINVAL;
	}

	uint8_t *end = payload;
	uint8_t name_hash[64];

	*end++ = CBOR_MAP | 3;
	end = put_text(put_text(end, "Name"), name);
	end = put_text(put_text(end, "Verb"), verb);
	end = put_number(put_text(end, "Value"), value);

	*out = (struct etch_sawtooth_tx){
		.family = "intkey",
		.version = "1.0",
		.address = {0x1c, 0xf1, 0x26}, /* The start of the family's own SHA-512. */
		.payload = {payload, (size_t)(end - payload)},
	};
	etch_sha512(name_hash, (const uint8_t *)name, size);
	memcpy(&out->address[3], &name_hash[32], 32);
	etch_sha512(out->payload_sha512, payload, out->payload.size);
	return 0;
}
