/* Fields must stay inside their input, and DER must read as Mbed TLS reads it. */
#include "fuzzer.h"
#include <etch/se05x_tlv.h>

#include <mbedtls/asn1.h>
#include <stdlib.h>
#include <string.h>

static bool next_integer_is(unsigned char **at, const uint8_t *end, const uint8_t expected[32])
{
	uint8_t bytes[32];
	mbedtls_mpi number;

	mbedtls_mpi_init(&number);

	bool same = mbedtls_asn1_get_mpi(at, end, &number) == 0 &&
		    mbedtls_mpi_write_binary(&number, bytes, sizeof(bytes)) == 0 &&
		    memcmp(bytes, expected, sizeof(bytes)) == 0;

	mbedtls_mpi_free(&number);
	return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct etch_span input = {data, size};
	struct etch_signature signature;
	struct etch_span value;

	if (etch_der_signature(&signature, input) == 0) {
		unsigned char *at = (unsigned char *)data;
		size_t inner;

		if (mbedtls_asn1_get_tag(&at, data + size, &inner, 0x30) != 0 ||
		    !next_integer_is(&at, data + size, signature.r) ||
		    !next_integer_is(&at, data + size, signature.s) || at != data + size) {
			abort();
		}
	}
	while (input.size > 0 && etch_tlv_take(&input, &value, input.bytes[0])) {
		if (input.size >= size || value.bytes + value.size != input.bytes ||
		    input.bytes + input.size != data + size) {
			abort();
		}
	}
	return 0;
}
