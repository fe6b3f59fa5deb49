#include "backend.h"

#include <etch/software_key.h>

static struct etch_software_key key;

static int open_key(struct etch_key *out, const struct etch_vault *vault,
		    const struct etch_entropy *entropy)
{
	etch_software_key_open(&key, out, vault, entropy);
	return 0;
}

static const char *inject(size_t fault)
{
	(void)fault;
	key.curve = (struct etch_secp256k1){0};
	return "blinding lost from RAM";
}

static void clear(void)
{
}

const struct conformance_backend conformance_backend = {
	.name = "software",
	.has_known_key = true,
	.open_key = open_key,
	.fault_count = 1,
	.inject = inject,
	.clear = clear,
};
