#include <etch/hex.h>

#include <errno.h>
#include <limits.h>
#include <string.h>

void etch_hex_encode(char *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		*out++ = digits[bytes[i] >> 4];
		*out++ = digits[bytes[i] & 15];
	}
	*out = '\0';
}

static int digit_value(char digit)
{
	if (digit >= '0' && digit <= '9') {
		return digit - '0';
	}

	int letter = digit | ('a' - 'A');

	return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

int etch_hex_decode(uint8_t *out, size_t capacity, const char *text)
{
	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
		text += 2;
	}

	size_t digits = strlen(text);
	size_t size = digits / 2;

	if (digits % 2 != 0) {
		return -EINVAL;
	}
	if (size > capacity || size > INT_MAX) {
		return -EMSGSIZE;
	}
	for (size_t i = 0; i < size; i++) {
		int high = digit_value(text[2 * i]);
		int low = digit_value(text[2 * i + 1]);

		if (high < 0 || low < 0) {
			return -EINVAL;
		}
		out[i] = (uint8_t)(high << 4 | low);
	}
	return (int)size;
}
