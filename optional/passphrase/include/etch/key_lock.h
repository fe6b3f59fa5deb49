/*
 * Keeps a backend's key under AES-256-GCM, with a key that only a passphrase gives. The public key
 * stays in the clear, so a locked device knows its address and does all but sign.
 */
#ifndef ETCH_KEY_LOCK_H
#define ETCH_KEY_LOCK_H

#include <etch/key.h>

#define ETCH_LOCK_KEY_SIZE 32

enum etch_password_function {
	ETCH_PASSWORD_PBKDF2 = 1,
	ETCH_PASSWORD_AESCTR_I = 2,
};

/** How the passphrase becomes the key. It is stored, so a later image may change its defaults. */
struct etch_lock_recipe {
	uint32_t function;
	uint32_t passes;
	uint32_t rows;
	uint8_t salt[16];
};

struct etch_key_lock {
	/** For the backend. Until the lock opens, its items give -EACCES. */
	struct etch_vault vault;
	/** The caller opens the backend into this, on that vault. */
	struct etch_key backend;
	const struct etch_vault *storage;
	const struct etch_entropy *entropy;
	struct etch_key_ops ops;
	uint8_t key[ETCH_LOCK_KEY_SIZE];
	bool open;
};

/*
 * For one thread at a time, after psa_crypto_init(). Each may also return the storage's errors,
 * -ENOTSUP for a lock of a later format, or -EIO if PSA fails.
 */

/** Starts locked, and does no I/O. */
void etch_key_lock_init(struct etch_key_lock *lock, const struct etch_vault *storage,
			const struct etch_entropy *entropy);

/** The backend as the guard should see it. */
void etch_key_lock_wrap(struct etch_key_lock *lock, struct etch_key *out);

/**
 * Sets the passphrase, for good, and leaves the lock open.
 *
 * @retval -EEXIST There is a passphrase.
 * @retval -EPERM  There is a key, of which flash may keep plain copies.
 */
int etch_key_lock_create(struct etch_key_lock *lock, const struct etch_lock_recipe *recipe,
			 const uint8_t key[ETCH_LOCK_KEY_SIZE]);

/** @retval -ENOENT There is no passphrase. */
int etch_key_lock_recipe(const struct etch_key_lock *lock, struct etch_lock_recipe *out);

/** @retval -EACCES The key is wrong. The lock stays as it was. */
int etch_key_lock_open(struct etch_key_lock *lock, const uint8_t key[ETCH_LOCK_KEY_SIZE]);

#endif
