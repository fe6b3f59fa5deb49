/* Carries messages between the link and the notary, on Etch's thread. */
#include "exchange.h"

#include "device.h"
#include "link.h"
#include "update.h"
#include "worker.h"

static sys_slist_t hooks;
static uint8_t message[ETCH_MESSAGE_MAX];

void etch_exchange_add_hook(struct etch_exchange_hook *hook)
{
	sys_slist_append(&hooks, &hook->node);
}

/* The worker runs only after etch_init(), and never within a handler, so this cannot fail. */
static struct etch_notary *lock_notary(void)
{
	(void)etch_device_lock();
	return etch_device_notary();
}

void etch_exchange_set_link(bool up)
{
	etch_notary_set_link(lock_notary(), up);
	etch_device_unlock();
}

void etch_exchange_offline(uint64_t *wake_ms)
{
	(void)etch_notary_step(lock_notary(), message, wake_ms);
	etch_device_unlock();
}

int etch_exchange(uint64_t *wake_ms)
{
	struct etch_exchange_hook *hook;
	struct etch_status status;
	int received = etch_link_receive(message);

	if (received < 0) {
		return received;
	}

	struct etch_notary *notary = lock_notary();

	if (received > 0) {
		etch_notary_receive(notary, message, received);
		SYS_SLIST_FOR_EACH_CONTAINER(&hooks, hook, node)
		{
			hook->receive(notary, message, received);
		}
	}

	size_t size = etch_notary_step(notary, message, wake_ms);

	etch_notary_status(notary, &status);
	SYS_SLIST_FOR_EACH_CONTAINER(&hooks, hook, node)
	{
		status.settled &= hook->is_settled();
		size = size > 0 ? size : hook->step(message, wake_ms);
	}
	if (size == 0 && status.settled) {
		etch_upload_set_settled();
	}
	etch_device_unlock();

	if (status.settled || status.state == ETCH_STATE_READY) {
		etch_update_confirm();
	}
	if (received > 0 || size > 0) {
		*wake_ms = 0;
	}
	return size > 0 ? etch_link_send(message, size) : 0;
}
