#include <etch/vault_key.h>

#include "vault_items.h"

#include <etch/checksum.h>
#include <etch/secp256k1.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

struct key_record {
	uint8_t format;
	uint8_t key[32];
};

int etch_vault_key_load(const struct etch_vault *vault, struct etch_vault_key *out)
{
	struct key_record record;
	int size = vault->get(vault->context, (uint8_t *)&record, sizeof(record),
			      ETCH_VAULT_BACKEND_ITEM);
	bool whole = size == (int)sizeof(record) && record.format == VAULT_FORMAT &&
		     etch_secp256k1_key_valid(record.key);

	if (whole) {
		memcpy(out->secret, record.key, sizeof(record.key));
		out->checksum = etch_checksum(record.key, sizeof(record.key));
	}
	etch_wipe(&record, sizeof(record));
	return whole ? 0 : size < 0 ? size : -ENOTSUP;
}

bool etch_vault_key_intact(const struct etch_vault_key *key)
{
	return key->checksum == etch_checksum(key->secret, sizeof(key->secret));
}

int etch_vault_key_finish(struct etch_vault_key *key, void *result, size_t size, int error)
{
	if (!etch_vault_key_intact(key)) {
		error = -EFAULT;
	}
	if (error != 0) {
		etch_wipe(result, size);
		etch_wipe(key, sizeof(*key));
	}
	return error;
}

int etch_vault_key_generate(const struct etch_vault *vault, const struct etch_entropy *entropy)
{
	struct key_record record = {.format = VAULT_FORMAT};
	struct etch_vault_key existing;
	int error = etch_vault_key_load(vault, &existing);

	etch_wipe(&existing, sizeof(existing));
	if (error == -ENOENT) {
		error = entropy->fill(entropy->context, record.key, sizeof(record.key));
		/* One draw in 2^128 is out of range: far likelier, the source is stuck. */
		if (error == 0 && !etch_secp256k1_key_valid(record.key)) {
			error = -EIO;
		}
		if (error == 0) {
			error = vault->set(vault->context, ETCH_VAULT_BACKEND_ITEM,
					   (const uint8_t *)&record, sizeof(record));
		}
	} else if (error == 0) {
		error = -EEXIST;
	}
	etch_wipe(&record, sizeof(record));
	return error;
}
