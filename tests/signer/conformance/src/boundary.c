/* The TF-M backend's client and service, joined by a call in place of TF-M. */
#include "backend.h"
#include "signer_doubles.h"

#include <etch/signer_client.h>
#include <etch/signer_service.h>

#include <errno.h>

static struct etch_signer_service service;
static struct test_vault vault;

static int transport(uint8_t reply[ETCH_REPLY_MAX], enum etch_request type, const uint8_t *request,
		     size_t size)
{
	return etch_signer_service_call(&service, reply, (int32_t)type,
					&(struct etch_data){.bytes = request, .size = size});
}

static int open_signer(struct etch_signer *out)
{
	static struct etch_signer_client client;
	static struct etch_software_key key;
	static struct test_entropy entropy;
	static struct test_clock clock;
	struct etch_guard_config config = {.vault = &vault.vault, .clock = &clock.clock};

	if (vault.count == 0) {
		test_vault_init(&vault);
		test_entropy_init(&entropy, 1);
		entropy.next = conformance_key;
	}
	test_clock_init(&clock);
	etch_software_key_open(&key, &config.key, &vault.vault, &entropy.entropy);
	etch_signer_service_open(&service, &config);
	etch_signer_client_open(&client, out, transport);
	return 0;
}

static const char *inject(size_t fault)
{
	(void)fault;
	vault.cut_at = vault.writes + 1;
	return "storage fails";
}

static void clear(void)
{
	vault.cut_at = 0;
}

const struct conformance_backend conformance_backend = {
	.name = "tfm",
	.has_known_key = true,
	.open_signer = open_signer,
	.fault_count = 1,
	.inject = inject,
	.clear = clear,
};
