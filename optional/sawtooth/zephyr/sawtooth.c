#include <etch/zephyr_sawtooth.h>

#include "device.h"
#include "exchange.h"

#include <etch/sawtooth_client.h>
#include <etch/zephyr_signer.h>
#ifdef CONFIG_ETCH_PASSPHRASE
#include <etch/zephyr_passphrase.h>
#endif

#include <zephyr/init.h>

/* Only under the device's lock. */
static struct etch_sawtooth *client(void)
{
	static struct etch_sawtooth instance;
	static struct etch_vault vault;

	if (instance.vault == NULL) {
		/* Etch would not be running if the signer had failed to open the same storage. */
		(void)etch_zephyr_vault_open(&vault);
		etch_sawtooth_open(
			&instance, &vault,
			COND_CODE_1(CONFIG_ETCH_PASSPHRASE, (etch_passphrase_vault()), (&vault)),
			&etch_zephyr_entropy);
	}
	return &instance;
}

int etch_sawtooth_key(uint8_t out[ETCH_SAWTOOTH_KEY_SIZE])
{
	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(etch_sawtooth_provision(client(), out));
}

int etch_sawtooth_send(const char *verb, const char *name, uint32_t value)
{
	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(etch_sawtooth_queue(client(), verb, name, value));
}

int etch_sawtooth_status(uint8_t id[64])
{
	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(etch_sawtooth_state(client(), id));
}

static void receive(const struct etch_notary *notary, const uint8_t *message, size_t size)
{
	const struct etch_identity *identity = etch_notary_identity(notary);

	if (identity != NULL) {
		etch_sawtooth_receive(client(), (struct etch_span){message, size},
				      identity->address, identity->terms.relay);
	}
}

static size_t step(uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms)
{
	return etch_sawtooth_step(client(), message, wake_ms, k_uptime_get());
}

/* The relay keeps no batch, so an upload has to wait for the verdict. */
static bool is_settled(void)
{
	uint8_t id[64];

	return etch_sawtooth_state(client(), id) != ETCH_SAWTOOTH_PENDING;
}

static int attach(void)
{
	static struct etch_exchange_hook hook = {
		.receive = receive, .step = step, .is_settled = is_settled};

	etch_exchange_add_hook(&hook);
	return 0;
}

SYS_INIT(attach, POST_KERNEL, 0);
