/* The queries of etch.h: puts the portable client on the link, and lets threads wait for it. */
#include "device.h"
#include "exchange.h"
#include "upload.h"

#include <etch/query_client.h>
#include <etch/zephyr_signer.h>

#include <zephyr/init.h>

#define REPLY_MIN_MS 3000

static K_MUTEX_DEFINE(one_caller);
static K_EVENT_DEFINE(ended);

/* Only under the device's lock. */
static struct etch_query_client client;
/* Each query has the next bit of the event, so that none clears what another's thread awaits. */
static uint32_t end_bit = 1;

static void signal_if_ended(void)
{
	if (client.query == NULL) {
		k_event_post(&ended, end_bit);
	}
}

static int start(struct etch_query *query)
{
	if (etch_notary_identity(etch_device_notary()) == NULL) {
		return -ENOENT;
	}
	RETURN_IF_ERROR(etch_query_client_start(&client, query, &etch_zephyr_entropy));
	end_bit = end_bit << 1 | end_bit >> 31;
	k_event_clear(&ended, end_bit);
	return 0;
}

int etch_query_start(struct etch_query *query)
{
	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(start(query));
}

static int read_state(const struct etch_query *query, uint32_t *bit)
{
	RETURN_IF_ERROR(etch_device_lock());

	int error = query->error;

	*bit = end_bit;
	etch_device_unlock();
	return error;
}

int etch_query_wait(const struct etch_query *query, k_timeout_t timeout)
{
	uint32_t bit = 0;
	int error = read_state(query, &bit);

	if (error != -EINPROGRESS) {
		return error;
	}
	k_event_wait(&ended, bit, false, timeout);
	return read_state(query, &bit);
}

/* Returns how the query ended, which is with @p error unless its answer came first. */
static int end(struct etch_query *query, int error)
{
	RETURN_IF_ERROR(etch_device_lock());
	if (client.query == query) {
		etch_query_client_end(&client, error);
		signal_if_ended();
	}
	return etch_device_commit(query->error);
}

int etch_query_cancel(struct etch_query *query)
{
	return end(query, -ECANCELED);
}

static int ask(struct etch_query *query, k_timepoint_t deadline)
{
	RETURN_IF_ERROR(etch_query_start(query));
	etch_upload_hold_link();
	(void)etch_query_wait(query, sys_timepoint_timeout(deadline));

	int error = end(query, -ETIMEDOUT);

	etch_upload_release_link(sys_timepoint_timeout(deadline));
	return error;
}

int etch_query(struct etch_query *query, k_timeout_t timeout)
{
	k_timepoint_t deadline = sys_timepoint_calc(timeout);

	/* Refuses an event handler, before it can wait for a query that waits for it. */
	RETURN_IF_ERROR(etch_device_lock());
	etch_device_unlock();
	if (k_mutex_lock(&one_caller, timeout) != 0) {
		return -ETIMEDOUT;
	}

	int error = ask(query, deadline);

	k_mutex_unlock(&one_caller);
	return error;
}

int etch_balance(struct etch_u256 *out, k_timeout_t timeout)
{
	struct etch_query query = {.buffer = out->bytes, .capacity = sizeof(out->bytes)};

	return etch_query(&query, timeout);
}

static void receive(const struct etch_notary *notary, const uint8_t *message, size_t size)
{
	const struct etch_identity *identity = etch_notary_identity(notary);

	if (client.query != NULL && identity != NULL) {
		etch_query_client_receive(&client, (struct etch_span){message, size}, identity);
		signal_if_ended();
	}
}

static size_t step(uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms)
{
	const struct etch_account *account = &etch_device_notary()->account;
	const struct etch_identity *identity = etch_account_identity(account);

	if (client.query == NULL || identity == NULL) {
		return 0;
	}

	size_t size = etch_query_client_step(&client, message, wake_ms, identity,
					     etch_account_now(account),
					     MAX(account->reply_ms, REPLY_MIN_MS));

	signal_if_ended();
	return size;
}

static bool is_settled(void)
{
	return client.query == NULL;
}

static void on_link_up(void)
{
	etch_query_client_resend(&client);
}

static int attach(void)
{
	static struct etch_exchange_hook hook = {.receive = receive,
						 .step = step,
						 .is_settled = is_settled,
						 .on_link_up = on_link_up};

	etch_exchange_add_hook(&hook);
	return 0;
}

SYS_INIT(attach, POST_KERNEL, 0);
