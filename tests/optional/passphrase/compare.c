/* Prints each function's CPU time in milliseconds at equal memory: the least of several runs. */
#include <etch/password_hash.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <argon2.h>
#include <openssl/evp.h>
#include <psa/crypto.h>

#define PASSES 3
#define RUNS   3
#define SIZE   ETCH_PASSWORD_HASH_SIZE

enum function {
	AESCTR_F,
	AESCTR_I,
	ARGON2ID,
	SCRYPT,
	PBKDF2,
	FUNCTIONS
};

static bool derive(enum function function, uint32_t kibibytes)
{
	static const uint8_t text[SIZE] = "a password, and the salt for it";
	const struct etch_span span = {text, SIZE};
	struct etch_aesctr_cost cost = {.rows = kibibytes * 1024 / SIZE, .passes = PASSES};
	uint8_t out[SIZE];

	if (function == ARGON2ID) {
		return argon2id_hash_raw(PASSES, kibibytes, 1, text, SIZE, text, SIZE, out, SIZE) ==
		       ARGON2_OK;
	}
	if (function == SCRYPT) {
		return EVP_PBE_scrypt((const char *)text, SIZE, text, SIZE, kibibytes, 8, 1,
				      UINT32_MAX, out, SIZE) == 1;
	}
	if (function == PBKDF2) {
		return etch_pbkdf2(out, span, span, cost.rows * PASSES) == 0;
	}
	cost.memory = calloc(cost.rows, SIZE);

	bool ok = cost.memory != NULL && (function == AESCTR_F ? etch_aesctr_f : etch_aesctr_i)(
						 out, span, span, &cost) == 0;

	free(cost.memory);
	return ok;
}

int main(void)
{
	static const uint32_t sizes[] = {32, 256, 8192, 65536};
	bool ok = psa_crypto_init() == PSA_SUCCESS;

	printf("| Memory, KiB | AESCTR-f | AESCTR-i | Argon2id | scrypt | PBKDF2 |\n"
	       "|--:|--:|--:|--:|--:|--:|\n");
	for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++) {
		printf("| %u |", sizes[i]);
		for (enum function function = 0; function < FUNCTIONS; function++) {
			clock_t least = 0;

			for (int run = 0; run < RUNS; run++) {
				clock_t start = clock();

				ok &= derive(function, sizes[i]);

				clock_t spent = clock() - start;

				least = run == 0 || spent < least ? spent : least;
			}
			printf(" %.2f |", 1000.0 * (double)least / CLOCKS_PER_SEC);
		}
		printf("\n");
	}
	return !ok;
}
