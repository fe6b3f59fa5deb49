/* What one iteration of the lock's default function costs on Cortex-M. */
#include <etch/password_hash.h>

#include "meter.h"

#define ITERATIONS 4096

int main(void)
{
	static const uint8_t text[16];
	const struct etch_span span = {text, sizeof(text)};
	uint8_t out[ETCH_PASSWORD_HASH_SIZE];
	struct meter meter = {0};

	meter_start(&meter);

	int error = etch_pbkdf2(out, span, span, ITERATIONS);

	meter_stop(&meter);
	meter_report(&meter, "pbkdf2-iteration", ITERATIONS);
	return error;
}
