/*
 * Etch for Zephyr applications: call etch_init() once, then etch_record().
 *
 * Any thread may call these, but no interrupt handler. Recording never waits for the network.
 * Besides the errors listed, each may return:
 *
 *   -ENODEV   etch_init() has not succeeded.
 *   -EDEADLK  It was called from an event handler or an interrupt.
 *   The error of the flash driver or the key's backend.
 */
#ifndef ETCH_ETCH_H
#define ETCH_ETCH_H

#include <etch/identity.h>
#include <etch/message.h>
#include <etch/query.h>
#include <etch/types.h>

#include <zephyr/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Opens the key and the journal, and starts Etch's thread unless the link is the application's own
 * (see link.h). Succeeds before provisioning too.
 *
 * @param on_event May be NULL. Keep it short: recording waits for it.
 * @retval -EALREADY Etch is running.
 * @retval -ENOTEMPTY A partition holds something that is not Etch's, and was left as it is.
 * @return Otherwise the partitions do not fit the settings or the journal, and the log says how.
 */
int etch_init(etch_event_handler on_event, void *context);

/**
 * Takes the place of etch_init() after a deep sleep in which RAM was lost. If the clock was kept,
 * the stream shows no restart. So call it only when the reset cause is a wake.
 */
int etch_resume(etch_event_handler on_event, void *context);

/**
 * Call it last before deep sleep. It signs any batch that needs no link, and leaves a summary from
 * which etch_resume() starts quickly. Without it nothing is lost. Etch stays usable after it.
 */
int etch_suspend(void);

/**
 * Gives the time by the application's clock: Unix time, or the count of any clock that runs through
 * deep sleep. Give it after each start, before the first reading, and whenever you set that clock.
 * CONFIG_ETCH_TIME_RTC and CONFIG_ETCH_TIME_SYSTEM_CLOCK do that for you, and this call then also
 * sets their clock. Never pass on a time that came from the relay.
 *
 * @retval -EINVAL The source is unknown, or the time is 2^47 or more.
 */
int etch_set_time(uint64_t time_ms, enum etch_time_source source);

/**
 * Writes a reading to flash. From then on, it is Etch's job to get it on the chain.
 *
 * @param index Receives the reading's place in the stream. May be NULL.
 * @retval -ENOSPC    The journal is full until earlier readings are final.
 * @retval -EMSGSIZE  The reading is over ETCH_READING_MAX bytes.
 * @retval -EROFS     The owner has retired the device.
 */
int etch_record(uint64_t *index, const void *reading, size_t size);

/**
 * Records the size and SHA-256 digest of data that is kept elsewhere, under a label or NULL.
 *
 * @retval -EMSGSIZE The label is over ETCH_LABEL_MAX bytes.
 * @return Otherwise -ENOSPC if the journal is full, -EROFS once retired, or the reader's error.
 */
int etch_record_data(uint64_t *index, const struct etch_data *data, const char *label);

/**
 * Queues any other transaction. ETCH_EVENT_OUTCOME, with the same @p id, tells how it ended.
 *
 * @retval -EPERM    The policy forbids it.
 * @retval -EINVAL   Its type cannot carry its fields.
 * @retval -ENOSPC   The log of calls has no room for it now.
 * @retval -EMSGSIZE It is over ETCH_CALL_DATA_MAX or ETCH_CALL_LISTS_MAX.
 * @retval -ENOENT   Not provisioned.
 * @retval -ENOTSUP  There is no etch_calls_partition.
 */
int etch_send(uint64_t *id, const struct etch_call *call);

/**
 * Tells how the call with this id ended, after a restart too. The journal keeps the last 32
 * outcomes, and counts calls in a row that ended alike as one.
 *
 * @retval -EINPROGRESS It has not ended.
 * @retval -ENODATA     Its outcome is no longer kept, or was lost with damaged flash.
 * @retval -ENOENT      No call has had such an id.
 */
int etch_outcome(enum etch_outcome *out, uint64_t id);

/**
 * Asks the relay, which is trusted for this, to read a final block, and waits for its signed
 * answer. It brings the link up meanwhile. This and the next four calls need CONFIG_ETCH_QUERY.
 *
 * @retval -ENOEXEC   The call reverted. The query's result holds the revert's data.
 * @retval -EMSGSIZE  The data or the result is too long, or the call needs too much gas.
 * @retval -EAGAIN    The relay refused, or cannot read the chain now.
 * @retval -ETIMEDOUT No genuine answer came.
 * @retval -EBUSY     A query from etch_query_start() is under way.
 * @retval -EINVAL    It has data and no contract, or a capacity and no buffer.
 * @retval -ENOENT    Not provisioned.
 */
int etch_query(struct etch_query *query, k_timeout_t timeout);

/** The device's balance in wei, in a final block. Fails as etch_query() does. */
int etch_balance(struct etch_u256 *out, k_timeout_t timeout);

/**
 * Has the query sent whenever the link is up, and returns at once. etch_upload() waits for its
 * answer. Etch uses @p query, and all that it points to, until it has ended or is cancelled.
 */
int etch_query_start(struct etch_query *query);

/** How a query that was started has ended, or -EINPROGRESS if it goes on after @p timeout. */
int etch_query_wait(const struct etch_query *query, k_timeout_t timeout);

/** Ends the query. Returns -ECANCELED, or how it had ended already. */
int etch_query_cancel(struct etch_query *query);

/* Signatures for use off the chain. Each fails with -EPERM unless the policy allows it. */
int etch_sign_message(struct etch_signature *out, const struct etch_data *message);
int etch_sign_typed(struct etch_signature *out, const uint8_t domain[32],
		    const uint8_t struct_hash[32]);
int etch_sign_authorization(struct etch_signature *out,
			    const struct etch_authorization *authorization);

/** Closes the open batch now, whatever its size and age. */
int etch_flush(void);

int etch_status(struct etch_status *out);

/** @retval -ENOENT Not provisioned. */
int etch_identity(struct etch_identity *out);

/**
 * Makes the key and sets its first policy. Repeating it with the same policy succeeds.
 *
 * @retval -EEXIST Another policy is set.
 * @retval -EINVAL The policy is malformed.
 * @retval -EPERM  The key would be a development key, and the chain is not for testing.
 */
int etch_provision(const uint8_t *policy, size_t size);

/**
 * Ends provisioning for good, as `etch lock` does: the shell changes nothing more, and Zephyr's own
 * shell commands and MCUmgr groups no longer reach memory.
 *
 * @retval -ENOENT Not provisioned.
 */
int etch_lock(void);

/** Keeps the link up, and brings it back when it fails. CONFIG_ETCH_AUTOCONNECT does this. */
void etch_connect(void);

/** Undoes etch_connect(). With the link down, Etch sets no timer. */
void etch_disconnect(void);

/**
 * Flushes, connects, and waits until the relay holds all that is due, or nothing more can happen.
 * Then it takes the link down, unless etch_connect() holds it up. With nothing to send or to hear
 * it returns 0 without connecting. After an error nothing is lost: the next upload carries on.
 *
 * @retval -EAGAIN    The budget must refill.
 * @retval -ERANGE    Fees are over the policy's ceiling.
 * @retval -ECANCELED The account has no funds.
 * @retval -EACCES    The relay refuses the device, or something that it sent.
 * @retval -EBUSY     The relay has no node, or earlier transactions must become final first.
 * @retval -EIO       The signer or the flash failed.
 * @retval -ETIMEDOUT The time ran out first.
 * @retval -ENOENT    Not provisioned.
 */
int etch_upload(k_timeout_t timeout);

/**
 * Stores the broker's place, and reconnects. With TLS, its certificate must name @p host.
 * Needs CONFIG_ETCH_LINK_MQTT.
 *
 * @retval -EINVAL The host is empty or over 127 bytes, or the port is 0.
 */
int etch_set_broker(const char *host, uint16_t port);

#ifdef __cplusplus
}
#endif

#endif
