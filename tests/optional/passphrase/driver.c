/* driver pbkdf2|aesctr-i|aesctr-f|lock ROWS PASSES PASSWORD SALT, the last two in hex. */
#include "signer_doubles.h"

#include <etch/hex.h>
#include <etch/key_lock.h>
#include <etch/password_hash.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <psa/crypto.h>

static struct etch_span unhex(char *text)
{
	return (struct etch_span){(uint8_t *)text,
				  (size_t)etch_hex_decode((uint8_t *)text, strlen(text), text)};
}

static void print(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		printf("%02x", bytes[i]);
	}
	printf("\n");
}

/* Makes a key under the lock, and prints all that the storage then holds. */
static int print_lock(const uint8_t key[ETCH_LOCK_KEY_SIZE], const struct etch_lock_recipe *recipe)
{
	static struct test_signer device;
	struct etch_key_lock lock;
	struct etch_key locked;
	uint8_t public_key[64];

	test_signer_init(&device, 1);
	etch_key_lock_init(&lock, &device.vault.vault, &device.entropy.entropy);
	etch_software_key_open(&device.key, &lock.backend, &lock.vault, lock.entropy);
	etch_key_lock_wrap(&lock, &locked);
	if (etch_key_lock_create(&lock, recipe, key) != 0 || locked.ops->generate(&lock) != 0 ||
	    locked.ops->public_key(&lock, public_key) != 0) {
		return 1;
	}
	for (size_t i = 0, at = 0; i < device.vault.count; at += device.vault.index[i++].size) {
		print(&device.vault.bytes[at], device.vault.index[i].size);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 6 || psa_crypto_init() != PSA_SUCCESS) {
		return 2;
	}

	struct etch_aesctr_cost cost = {.rows = (uint32_t)strtoul(argv[2], NULL, 10),
					.passes = (uint32_t)strtoul(argv[3], NULL, 10)};
	struct etch_span password = unhex(argv[4]);
	struct etch_span salt = unhex(argv[5]);
	uint8_t hash[ETCH_PASSWORD_HASH_SIZE];

	cost.memory = calloc(cost.rows + 1, sizeof(*cost.memory));

	int error = strcmp(argv[1], "aesctr-i") == 0 ? etch_aesctr_i(hash, password, salt, &cost)
		    : strcmp(argv[1], "aesctr-f") == 0
			    ? etch_aesctr_f(hash, password, salt, &cost)
			    : etch_pbkdf2(hash, password, salt, cost.passes);

	free(cost.memory);
	if (error != 0) {
		return 1;
	}
	if (strcmp(argv[1], "lock") == 0) {
		struct etch_lock_recipe recipe = {ETCH_PASSWORD_PBKDF2, cost.passes, 0, {0}};

		memcpy(recipe.salt, salt.bytes, sizeof(recipe.salt));
		return print_lock(hash, &recipe);
	}
	print(hash, sizeof(hash));
	return 0;
}
