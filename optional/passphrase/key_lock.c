#include <etch/key_lock.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

#include <psa/crypto.h>

#define FORMAT      1
#define PUBLIC_ITEM 14
#define LOCK_ITEM   15

#define NONCE_SIZE 12
#define TAG_SIZE   16
#define OVERHEAD   (NONCE_SIZE + TAG_SIZE)
#define SECRET_MAX 64

/* Little-endian, as is every CPU that Etch runs on. */
struct lock_record {
	uint32_t format;
	struct etch_lock_recipe recipe;
	uint8_t proof[OVERHEAD]; /* No bytes, sealed: only the right key opens it. */
};

struct public_record {
	uint8_t format;
	uint8_t key[64];
};

static psa_status_t import(psa_key_id_t *id, const uint8_t key[ETCH_LOCK_KEY_SIZE])
{
	psa_key_attributes_t attributes = psa_key_attributes_init();

	psa_set_key_type(&attributes, PSA_KEY_TYPE_AES);
	psa_set_key_algorithm(&attributes, PSA_ALG_GCM);
	psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_ENCRYPT | PSA_KEY_USAGE_DECRYPT);
	return psa_import_key(&attributes, key, ETCH_LOCK_KEY_SIZE, id);
}

/* Writes nonce, ciphertext and tag. The tag covers the item's number, so items cannot swap. */
static int seal(const struct etch_key_lock *lock, uint8_t *out, const uint8_t *key, uint8_t item,
		const uint8_t *bytes, size_t size)
{
	psa_key_id_t id = 0;
	int error = lock->entropy->fill(lock->entropy->context, out, NONCE_SIZE);

	if (error == 0 &&
	    (import(&id, key) != PSA_SUCCESS ||
	     psa_aead_encrypt(id, PSA_ALG_GCM, out, NONCE_SIZE, &item, 1, bytes, size,
			      &out[NONCE_SIZE], size + TAG_SIZE, &size) != PSA_SUCCESS)) {
		error = -EIO;
	}
	psa_destroy_key(id);
	return error;
}

static int unseal(uint8_t *out, const uint8_t *key, uint8_t item, const uint8_t *sealed,
		  size_t size)
{
	psa_key_id_t id = 0;
	psa_status_t status = import(&id, key);

	if (status == PSA_SUCCESS) {
		status = psa_aead_decrypt(id, PSA_ALG_GCM, sealed, NONCE_SIZE, &item, 1,
					  &sealed[NONCE_SIZE], size - NONCE_SIZE, out,
					  size - OVERHEAD, &size);
	}
	psa_destroy_key(id);
	return status == PSA_SUCCESS                   ? (int)size
	       : status == PSA_ERROR_INVALID_SIGNATURE ? -EBADMSG
						       : -EIO;
}

static int read_record(const struct etch_key_lock *lock, struct lock_record *out)
{
	int size =
		lock->storage->get(lock->storage->context, (uint8_t *)out, sizeof(*out), LOCK_ITEM);

	if (size < 0 && size != -EMSGSIZE) {
		return size;
	}
	return size == (int)sizeof(*out) && out->format == FORMAT ? 0 : -ENOTSUP;
}

static int get(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	const struct etch_key_lock *lock = context;
	const struct etch_vault *storage = lock->storage;
	struct lock_record record;
	uint8_t sealed[OVERHEAD + SECRET_MAX];
	int error = lock->open ? 0 : read_record(lock, &record);

	/* A device that had its key before it had this image goes on working. */
	if (error != 0) {
		return error == -ENOENT ? storage->get(storage->context, out, capacity, item)
					: error;
	}

	int size = storage->get(storage->context, sealed, sizeof(sealed), item);

	if (size < OVERHEAD || !lock->open) {
		return size < 0 ? size : lock->open ? -EBADMSG : -EACCES;
	}
	return (size_t)size - OVERHEAD > capacity
		       ? -EMSGSIZE
		       : unseal(out, lock->key, item, sealed, (size_t)size);
}

static int set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	const struct etch_key_lock *lock = context;
	uint8_t sealed[OVERHEAD + SECRET_MAX];

	if (!lock->open || size > SECRET_MAX) {
		return lock->open ? -EMSGSIZE : -EACCES;
	}
	RETURN_IF_ERROR(seal(lock, sealed, lock->key, item, bytes, size));
	return lock->storage->set(lock->storage->context, item, sealed, OVERHEAD + size);
}

static int generate(void *context)
{
	const struct etch_key *backend = &((struct etch_key_lock *)context)->backend;

	return backend->ops->generate(backend->context);
}

static int public_key(void *context, uint8_t out[64])
{
	const struct etch_key_lock *lock = context;
	const struct etch_vault *storage = lock->storage;
	struct public_record record;
	int size = storage->get(storage->context, (uint8_t *)&record, sizeof(record), PUBLIC_ITEM);
	bool kept = size == (int)sizeof(record) && record.format == FORMAT;
	int error = lock->backend.ops->public_key(lock->backend.context, out);

	if (error == -EACCES && kept) {
		memcpy(out, record.key, sizeof(record.key));
		return 0;
	}
	if (error != 0 || (kept && memcmp(out, record.key, sizeof(record.key)) == 0)) {
		return error;
	}
	record.format = FORMAT;
	memcpy(record.key, out, sizeof(record.key));
	return storage->set(storage->context, PUBLIC_ITEM, (uint8_t *)&record, sizeof(record));
}

static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	const struct etch_key *backend = &((struct etch_key_lock *)context)->backend;

	return backend->ops->sign(backend->context, out, digest, extra);
}

void etch_key_lock_init(struct etch_key_lock *lock, const struct etch_vault *storage,
			const struct etch_entropy *entropy)
{
	*lock = (struct etch_key_lock){
		.vault = {.get = get, .set = set, .context = lock, .secret = storage->secret},
		.storage = storage,
		.entropy = entropy,
	};
}

void etch_key_lock_wrap(struct etch_key_lock *lock, struct etch_key *out)
{
	lock->ops = (struct etch_key_ops){
		.name = lock->backend.ops->name,
		.generate = generate,
		.public_key = public_key,
		.sign = sign,
	};
	*out = (struct etch_key){&lock->ops, lock, lock->backend.predictable};
}

int etch_key_lock_create(struct etch_key_lock *lock, const struct etch_lock_recipe *recipe,
			 const uint8_t key[ETCH_LOCK_KEY_SIZE])
{
	const struct etch_vault *storage = lock->storage;
	struct lock_record record;
	uint8_t unused[1];
	int error = read_record(lock, &record);

	if (error != -ENOENT) {
		return error == 0 ? -EEXIST : error;
	}
	error = storage->get(storage->context, unused, 0, ETCH_VAULT_BACKEND_ITEM);
	if (error != -ENOENT) {
		return error >= 0 || error == -EMSGSIZE ? -EPERM : error;
	}
	record = (struct lock_record){.format = FORMAT, .recipe = *recipe};
	RETURN_IF_ERROR(seal(lock, record.proof, key, LOCK_ITEM, unused, 0));
	RETURN_IF_ERROR(
		storage->set(storage->context, LOCK_ITEM, (uint8_t *)&record, sizeof(record)));
	return etch_key_lock_open(lock, key);
}

int etch_key_lock_recipe(const struct etch_key_lock *lock, struct etch_lock_recipe *out)
{
	struct lock_record record;

	RETURN_IF_ERROR(read_record(lock, &record));
	*out = record.recipe;
	return 0;
}

int etch_key_lock_open(struct etch_key_lock *lock, const uint8_t key[ETCH_LOCK_KEY_SIZE])
{
	struct lock_record record;
	uint8_t unused[1];

	RETURN_IF_ERROR(read_record(lock, &record));

	int error = unseal(unused, key, LOCK_ITEM, record.proof, sizeof(record.proof));

	if (error == 0) {
		memcpy(lock->key, key, sizeof(lock->key));
		lock->open = true;
	}
	return error == -EBADMSG ? -EACCES : error;
}
