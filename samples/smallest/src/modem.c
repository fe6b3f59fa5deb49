#include "modem.h"

#include <zephyr/drivers/uart.h>
#include <zephyr/kernel.h>

static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_console));

void modem_write(const char *word, const uint8_t *bytes, size_t size)
{
	printk("%s ", word);
	for (size_t i = 0; i < size; i++) {
		printk("%02x", bytes[i]);
	}
	printk("\n");
}

size_t modem_read(uint8_t *out, size_t capacity, int32_t timeout_ms)
{
	int64_t end_ms = k_uptime_get() + timeout_ms;
	size_t digits = 0;
	bool is_valid = true;

	while (k_uptime_get() < end_ms) {
		unsigned char character;
		uint8_t value;

		if (uart_poll_in(uart, &character) != 0 || character == '\r') {
			continue;
		}
		if (character == '\n') {
			return is_valid && digits % 2 == 0 ? digits / 2 : 0;
		}
		is_valid = is_valid && digits / 2 < capacity && char2hex(character, &value) == 0;
		if (is_valid) {
			out[digits / 2] = digits % 2 == 0 ? value << 4 : out[digits / 2] | value;
			digits++;
		}
	}
	return 0;
}
