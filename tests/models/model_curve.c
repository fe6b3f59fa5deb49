#include "model_curve.h"

#include <mbedtls/ecp.h>
#include <string.h>

int model_random(void *state, unsigned char *out, size_t size)
{
	uint64_t *value = state;

	/* Knuth's MMIX generator: its top byte is good enough for keys that nobody relies on. */
	for (size_t i = 0; i < size; i++) {
		*value = *value * 6364136223846793005ULL + 1442695040888963407ULL;
		out[i] = (unsigned char)(*value >> 56);
	}
	return 0;
}

/* Loaded once, because the group keeps its table of multiples. */
static mbedtls_ecp_group *group(void)
{
	static mbedtls_ecp_group curve;

	if (curve.id != MBEDTLS_ECP_DP_SECP256K1) {
		mbedtls_ecp_group_init(&curve);
		mbedtls_ecp_group_load(&curve, MBEDTLS_ECP_DP_SECP256K1);
	}
	return &curve;
}

static bool write_point(uint8_t out[64], const mbedtls_ecp_point *point)
{
	uint8_t encoded[65];
	size_t size;

	if (mbedtls_ecp_point_write_binary(group(), point, MBEDTLS_ECP_PF_UNCOMPRESSED, &size,
					   encoded, sizeof(encoded)) != 0) {
		return false;
	}
	memcpy(out, &encoded[1], 64);
	return true;
}

bool model_curve_has(enum model_parameter parameter, const uint8_t *value)
{
	const mbedtls_ecp_group *curve = group();
	const mbedtls_mpi *const numbers[] = {[MODEL_A] = &curve->A,
					      [MODEL_B] = &curve->B,
					      [MODEL_N] = &curve->N,
					      [MODEL_P] = &curve->P};
	uint8_t expected[64];

	if (parameter == MODEL_G) {
		return write_point(expected, &curve->G) && memcmp(value, expected, 64) == 0;
	}
	return mbedtls_mpi_write_binary(numbers[parameter], expected, 32) == 0 &&
	       memcmp(value, expected, 32) == 0;
}

bool model_curve_multiply(uint8_t point[64], const uint8_t scalar[32])
{
	uint64_t blinding = 1;
	mbedtls_ecp_point product;
	mbedtls_mpi k;

	mbedtls_ecp_point_init(&product);
	mbedtls_mpi_init(&k);

	bool done =
		mbedtls_mpi_read_binary(&k, scalar, 32) == 0 &&
		mbedtls_ecp_mul(group(), &product, &k, &group()->G, model_random, &blinding) == 0 &&
		write_point(point, &product);

	mbedtls_ecp_point_free(&product);
	mbedtls_mpi_free(&k);
	return done;
}

bool model_curve_sign(uint8_t r[32], uint8_t s[32], uint8_t point[64], const uint8_t digest[32],
		      const uint8_t key[32], const uint8_t nonce[32])
{
	const mbedtls_mpi *n = &group()->N;
	mbedtls_mpi sum;
	mbedtls_mpi term;

	mbedtls_mpi_init(&sum);
	mbedtls_mpi_init(&term);

	/* r = x mod n, and s = (digest + r * key) / nonce mod n. */
	bool done =
		model_curve_multiply(point, nonce) && !mbedtls_mpi_read_binary(&sum, point, 32) &&
		!mbedtls_mpi_mod_mpi(&sum, &sum, n) && !mbedtls_mpi_write_binary(&sum, r, 32) &&
		!mbedtls_mpi_read_binary(&term, key, 32) &&
		!mbedtls_ecp_check_privkey(group(), &term) &&
		!mbedtls_mpi_mul_mpi(&sum, &sum, &term) &&
		!mbedtls_mpi_read_binary(&term, digest, 32) &&
		!mbedtls_mpi_add_mpi(&sum, &sum, &term) &&
		!mbedtls_mpi_read_binary(&term, nonce, 32) &&
		!mbedtls_mpi_inv_mod(&term, &term, n) && !mbedtls_mpi_mul_mpi(&sum, &sum, &term) &&
		!mbedtls_mpi_mod_mpi(&sum, &sum, n) && mbedtls_mpi_cmp_int(&sum, 0) != 0 &&
		!mbedtls_mpi_write_binary(&sum, s, 32);

	mbedtls_mpi_free(&sum);
	mbedtls_mpi_free(&term);
	return done;
}
