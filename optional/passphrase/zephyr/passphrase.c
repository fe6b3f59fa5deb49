#include <etch/zephyr_passphrase.h>

#include "device.h"

#include <etch/key_lock.h>
#include <etch/password_hash.h>
#include <etch/wipe.h>
#include <etch/zephyr_signer.h>

#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define ROWS COND_CODE_1(CONFIG_ETCH_PASSPHRASE_AESCTR_I, (CONFIG_ETCH_PASSPHRASE_ROWS), (0))

static struct etch_key_lock lock;

int etch_zephyr_wrapped_key_open(struct etch_key *out, const struct etch_vault *vault,
				 const struct etch_entropy *entropy)
{
	struct etch_lock_recipe recipe;

	etch_key_lock_init(&lock, vault, entropy);
	RETURN_IF_ERROR(etch_zephyr_key_open(&lock.backend, &lock.vault, entropy));
	etch_key_lock_wrap(&lock, out);
	if (etch_key_lock_recipe(&lock, &recipe) == -ENOENT) {
		LOG_WRN("No passphrase: `etch passphrase` must come before `etch provision`");
	} else {
		LOG_WRN("The key is locked until `etch unlock`");
	}
	return 0;
}

const struct etch_vault *etch_passphrase_vault(void)
{
	return &lock.vault;
}

/* Runs @p call under the device's lock, and gives its result. */
#define LOCKED(call)                                                                               \
	({                                                                                         \
		int busy = etch_device_lock();                                                     \
		busy != 0 ? busy : etch_device_commit(call);                                       \
	})

static int derive(uint8_t key[ETCH_LOCK_KEY_SIZE], const struct etch_lock_recipe *recipe,
		  struct etch_span passphrase)
{
	struct etch_span salt = {recipe->salt, sizeof(recipe->salt)};

	/* Outside the device's lock, so that recording goes on. */
	if (recipe->function == ETCH_PASSWORD_PBKDF2) {
		return etch_pbkdf2(key, passphrase, salt, recipe->passes);
	}
#ifdef CONFIG_ETCH_PASSPHRASE_AESCTR_I
	static union etch_aesctr_row memory[ROWS];
	const struct etch_aesctr_cost cost = {memory, recipe->rows, recipe->passes};

	/* Inside it, since PSA serves one thread at a time. */
	if (recipe->function == ETCH_PASSWORD_AESCTR_I && recipe->rows <= ROWS) {
		return LOCKED(etch_aesctr_i(key, passphrase, salt, &cost));
	}
#endif
	return -ENOTSUP;
}

int etch_passphrase_set(const void *passphrase, size_t size)
{
	struct etch_lock_recipe recipe = {
		.function = ROWS > 0 ? ETCH_PASSWORD_AESCTR_I : ETCH_PASSWORD_PBKDF2,
		.passes = CONFIG_ETCH_PASSPHRASE_PASSES,
		.rows = ROWS,
	};
	uint8_t key[ETCH_LOCK_KEY_SIZE];

	if (!IN_RANGE(size, ETCH_PASSPHRASE_MIN, ETCH_PASSPHRASE_MAX)) {
		return -EINVAL;
	}

	RETURN_IF_ERROR(LOCKED(
		lock.entropy->fill(lock.entropy->context, recipe.salt, sizeof(recipe.salt))));

	int error = derive(key, &recipe, (struct etch_span){passphrase, size});

	if (error == 0) {
		error = LOCKED(etch_key_lock_create(&lock, &recipe, key));
	}
	etch_wipe(key, sizeof(key));
	return error;
}

int etch_unlock(const void *passphrase, size_t size)
{
	struct etch_lock_recipe recipe;
	uint8_t key[ETCH_LOCK_KEY_SIZE];

	RETURN_IF_ERROR(LOCKED(etch_key_lock_recipe(&lock, &recipe)));

	int error = derive(key, &recipe, (struct etch_span){passphrase, size});

	if (error == 0) {
		error = LOCKED(etch_key_lock_open(&lock, key));
	}
	etch_wipe(key, sizeof(key));
	return error;
}
