/* The calls of link.h: carries packets between the link and the notary. */
#include "exchange.h"

#include "device.h"
#include "update.h"
#include "upload.h"
#include "worker.h"

#include <etch/link.h>
#include <etch/packetizer.h>
#include <etch/zephyr_signer.h>

/* Etch's own links take whole messages as they are, so those images leave the packetizer out. */
#define HAS_PACKETIZER IS_ENABLED(CONFIG_ETCH_LINK_CUSTOM)

static struct etch_packetizer packetizer;
static sys_slist_t hooks;
static void (*wake_driver)(void *context);
static void *wake_context;
static uint16_t packet_size; /* 0 while the link is down. */

void etch_exchange_add_hook(struct etch_exchange_hook *hook)
{
	sys_slist_append(&hooks, &hook->node);
}

void etch_link_set_wake(void (*wake)(void *context), void *context)
{
	wake_context = context;
	wake_driver = wake;
}

void etch_exchange_wake(void)
{
	if (wake_driver != NULL) {
		wake_driver(wake_context);
	}
}

static void receive_message(void *notary, const uint8_t *message, size_t size)
{
	struct etch_exchange_hook *hook;

	etch_notary_receive(notary, message, size);
	SYS_SLIST_FOR_EACH_CONTAINER(&hooks, hook, node)
	{
		hook->receive(notary, message, size);
	}
}

static size_t next_message(void *notary, uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms)
{
	struct etch_exchange_hook *hook;
	size_t size = etch_notary_step(notary, message, wake_ms);

	SYS_SLIST_FOR_EACH_CONTAINER(&hooks, hook, node)
	{
		size = size > 0 || packet_size == 0 ? size : hook->step(message, wake_ms);
	}
	return size;
}

int etch_exchange_open(void)
{
	struct etch_notary *notary = etch_device_notary();
	const struct etch_endpoint endpoint = {next_message, receive_message, notary};

	return HAS_PACKETIZER ? etch_packetizer_open(&packetizer, &notary->account, &endpoint)
			      : etch_worker_start();
}

static bool hooks_are_settled(void)
{
	struct etch_exchange_hook *hook;
	bool settled = true;

	SYS_SLIST_FOR_EACH_CONTAINER(&hooks, hook, node)
	{
		settled &= hook->is_settled();
	}
	return settled;
}

bool etch_exchange_has_purpose(void)
{
	return !hooks_are_settled() || etch_update_is_on_trial() ||
	       etch_notary_needs_link(etch_device_notary());
}

/* Whether nothing more would happen if the link stayed up. */
static bool is_finished(const struct etch_status *status)
{
	return (status->settled || status->blocked != 0) && hooks_are_settled() &&
	       !(HAS_PACKETIZER && etch_packetizer_is_busy(&packetizer));
}

static int set_link(const struct etch_link_profile *profile)
{
	struct etch_exchange_hook *hook;

	RETURN_IF_ERROR(etch_device_lock());
	SYS_SLIST_FOR_EACH_CONTAINER(&hooks, hook, node)
	{
		if (profile != NULL && hook->on_link_up != NULL) {
			hook->on_link_up();
		}
	}
	packet_size = profile != NULL ? MIN(profile->packet_size, ETCH_PACKET_MAX) : 0;
	if (HAS_PACKETIZER) {
		etch_packetizer_set_link(&packetizer, profile);
	}
	etch_notary_set_link(etch_device_notary(), profile != NULL);
	return etch_device_commit(0);
}

int etch_link_up(const struct etch_link_profile *profile)
{
	if (profile->packet_size < ETCH_PACKET_MIN || profile->reply_ms > ETCH_REPLY_MS_MAX) {
		return -EINVAL;
	}
	return set_link(profile);
}

int etch_link_down(void)
{
	return set_link(NULL);
}

int etch_link_receive(const uint8_t *packet, size_t size)
{
	RETURN_IF_ERROR(etch_device_lock());
	if (HAS_PACKETIZER) {
		etch_packetizer_receive(&packetizer, packet, size);
	} else {
		receive_message(etch_device_notary(), packet, size);
	}
	return etch_device_commit(0);
}

static int32_t ms_until(uint64_t wake_ms)
{
	uint64_t now_ms = etch_zephyr_clock.now_ms(etch_zephyr_clock.context);

	if (wake_ms == ETCH_NEVER) {
		return SYS_FOREVER_MS;
	}
	return wake_ms > now_ms ? (int32_t)MIN(wake_ms - now_ms, INT32_MAX) : 0;
}

static void confirm_image(const struct etch_status *status)
{
	if (status->settled || status->state == ETCH_STATE_READY) {
		etch_update_confirm();
	}
}

int etch_link_next(uint8_t *packet, size_t capacity, int32_t *wait_ms)
{
	struct etch_status status;
	uint64_t wake_ms;

	*wait_ms = SYS_FOREVER_MS;
	RETURN_IF_ERROR(etch_device_lock());
	if (capacity < packet_size) {
		etch_device_unlock();
		return -ENOBUFS;
	}

	size_t size = HAS_PACKETIZER ? etch_packetizer_step(&packetizer, packet, &wake_ms)
				     : next_message(etch_device_notary(), packet, &wake_ms);

	etch_notary_status(etch_device_notary(), &status);
	if (size == 0 && is_finished(&status)) {
		etch_upload_finish(status.blocked);
	}
	etch_device_unlock();
	confirm_image(&status);
	*wait_ms = size > 0 ? 0 : ms_until(wake_ms);
	return (int)size;
}

bool etch_link_has_work(void)
{
	struct etch_status status;

	if (etch_device_lock() != 0) {
		return false;
	}
	etch_notary_status(etch_device_notary(), &status);

	bool has_work = packet_size > 0 ? !is_finished(&status) : etch_exchange_has_purpose();

	etch_device_unlock();
	/* The caller may now leave, with no other call after the relay's answer. */
	confirm_image(&status);
	return has_work;
}
