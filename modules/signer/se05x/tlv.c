#include <etch/se05x_tlv.h>

#include <errno.h>
#include <string.h>

enum {
	LONG_FORM = 0x80,
	DER_INTEGER = 0x02,
	DER_SEQUENCE = 0x30,
};

size_t etch_tlv_put(uint8_t *out, uint8_t tag, const uint8_t *value, size_t size)
{
	out[0] = tag;
	out[1] = (uint8_t)size;
	memcpy(&out[2], value, size);
	return 2 + size;
}

bool etch_tlv_take(struct etch_span *input, struct etch_span *out, uint8_t tag)
{
	if (input->size < 2 || input->bytes[0] != tag) {
		return false;
	}

	size_t size = input->bytes[1];
	size_t start = 2;

	/* The applet uses the long forms for short values too. */
	if (size >= LONG_FORM) {
		size_t digits = size - LONG_FORM;

		if (digits < 1 || digits > 2 || digits > input->size - start) {
			return false;
		}
		for (size = 0; digits > 0; digits--) {
			size = size << 8 | input->bytes[start++];
		}
	}
	if (size > input->size - start) {
		return false;
	}
	*out = (struct etch_span){&input->bytes[start], size};
	input->bytes += start + size;
	input->size -= start + size;
	return true;
}

static bool take_integer(struct etch_span *input, uint8_t out[32])
{
	struct etch_span digits;

	if (!etch_tlv_take(input, &digits, DER_INTEGER) || digits.size == 0 ||
	    digits.bytes[0] >= 0x80) {
		return false;
	}
	if (digits.bytes[0] == 0) {
		digits.bytes++;
		digits.size--;
	}
	if (digits.size > 32) {
		return false;
	}
	memset(out, 0, 32 - digits.size);
	memcpy(&out[32 - digits.size], digits.bytes, digits.size);
	return true;
}

int etch_der_signature(struct etch_signature *out, struct etch_span der)
{
	struct etch_span pair;
	bool valid = etch_tlv_take(&der, &pair, DER_SEQUENCE) && der.size == 0 &&
		     take_integer(&pair, out->r) && take_integer(&pair, out->s) && pair.size == 0;

	return valid ? 0 : -EBADMSG;
}
