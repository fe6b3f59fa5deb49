#include "port_rig.h"

#include "signer_doubles.h"

#include <string.h>

#include <zephyr/drivers/serial/uart_emul.h>

static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(etch_link_uart));
static K_SEM_DEFINE(stalled, 0, 1);
static K_SEM_DEFINE(released, 0, 1);

int rig_provision(void)
{
	static uint8_t encoded[ETCH_POLICY_SIZE_MAX];
	uint8_t delegate[1 + ETCH_ADDRESS_SIZE] = {0x80 + ETCH_ADDRESS_SIZE};
	struct etch_policy policy;

	test_policy_init(&policy);
	policy.terms.flags = ETCH_POLICY_MESSAGES;
	memset(&delegate[1], RIG_DELEGATE_BYTE, ETCH_ADDRESS_SIZE);
	policy.delegates = (struct etch_span){delegate, sizeof(delegate)};
	return etch_provision(encoded, test_policy_encode(encoded, &policy));
}

static void stall(const struct device *device, size_t size, void *unused)
{
	uart_emul_callback_tx_data_ready_set(device, NULL, NULL);
	k_sem_give(&stalled);
	k_sem_take(&released, K_FOREVER);
}

void rig_stall_link(void)
{
	uart_emul_flush_tx_data(uart);
	uart_emul_callback_tx_data_ready_set(uart, stall, NULL);
}

void rig_await_stall(void)
{
	k_sem_take(&stalled, K_FOREVER);
}

void rig_release_link(void)
{
	k_sem_give(&released);
}
