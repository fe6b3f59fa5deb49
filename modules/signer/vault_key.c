#include <etch/vault_key.h>

#include "vault_items.h"

#include <etch/secp256k1.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

struct key_record {
	uint8_t format;
	uint8_t key[32];
};

int etch_vault_key_load(const struct etch_vault *vault, uint8_t out[32])
{
	struct key_record record;
	int size = vault->get(vault->context, (uint8_t *)&record, sizeof(record),
			      ETCH_VAULT_BACKEND_ITEM);
	bool whole = size == (int)sizeof(record) && record.format == VAULT_FORMAT &&
		     etch_secp256k1_key_valid(record.key);

	if (whole) {
		memcpy(out, record.key, sizeof(record.key));
	}
	etch_wipe(&record, sizeof(record));
	return whole ? 0 : size < 0 ? size : -ENOTSUP;
}

int etch_vault_key_generate(const struct etch_vault *vault, const struct etch_entropy *entropy)
{
	struct key_record record = {.format = VAULT_FORMAT};
	int error = etch_vault_key_load(vault, record.key);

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
