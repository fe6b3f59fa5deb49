/* The secure partition: the software backend and the guard, behind one stateless service. */
#include "etch_partition_config.h"
#include "secure_clock.h"

#include <etch/its_vault.h>
#include <etch/signer_service.h>
#include <etch/software_key.h>

#include <errno.h>
#include <string.h>

#include <psa/crypto.h>
#include <psa/service.h>
#include <psa_manifest/etch_signer.h>

static struct etch_signer_service service;

static int fill(void *context, uint8_t *out, size_t size)
{
	(void)context;
	if (CONFIG_ETCH_SIGNER_TFM_TEST_KEY) {
		memset(out, 0x46, size); /* The key of EIP-155's example. */
		return 0;
	}
	return psa_generate_random(out, size) == PSA_SUCCESS ? 0 : -EIO;
}

psa_status_t etch_partition_init(void)
{
	static const struct etch_entropy entropy = {.fill = fill,
						    .genuine = ETCH_ENTROPY_IS_GENUINE};
	static struct etch_vault vault;
	static struct etch_software_key key;
	struct etch_guard_config config = {
		.vault = &vault,
		.clock = &etch_secure_clock,
		.entropy = CONFIG_ETCH_SIGNER_TFM_TEST_KEY ? NULL : &entropy,
	};

	etch_its_vault_open(&vault, CONFIG_ETCH_SIGNER_READOUT_PROTECTED);
	etch_software_key_open(&key, &config.key, &vault, &entropy);
	etch_signer_service_open(&service, &config);
	return PSA_SUCCESS;
}

/* The service reads in order, which is all that psa_read offers. */
static int read_request(void *context, uint8_t *out, size_t offset, size_t size)
{
	(void)offset;
	return psa_read(*(const psa_handle_t *)context, 0, out, size) == size ? 0 : -EIO;
}

/* An errno goes back positive: TF-M gives some negative statuses a meaning of its own. */
psa_status_t etch_signer_sfn(const psa_msg_t *message)
{
	psa_handle_t handle = message->handle;
	struct etch_data request = {
		.size = message->in_size[0], .read = read_request, .context = &handle};
	uint8_t reply[ETCH_REPLY_MAX];

	/* Checked first, because psa_write panics the secure side if the reply does not fit. */
	if (message->out_size[0] < sizeof(reply)) {
		return EINVAL;
	}

	int size = etch_signer_service_call(&service, reply, message->type, &request);

	if (size > 0) {
		psa_write(handle, 0, reply, (size_t)size);
	}
	return size < 0 ? -size : PSA_SUCCESS;
}
