#include "internal.h"

#include <etch/sha256.h>

/* A constant NULL lets the linker drop the outbox. */
static struct etch_outbox *outbox_of(struct etch_notary *notary)
{
#ifdef CONFIG_ETCH_NO_CALLS
	(void)notary;
	return NULL;
#else
	return &notary->outbox;
#endif
}

static void hurry(struct etch_notary *notary)
{
	notary->due_below = notary->log.next;
}

static void end_stream(struct etch_notary *notary)
{
	notary->stream_ended = true;
	etch_account_end_stream(&notary->account);
}

/* Whether the leaf just read is a clock leaf that names a block. */
static bool names_block(const struct etch_notary *notary, size_t size)
{
	const uint8_t *leaf = &notary->leaf[1];
	bool failed = etch_leaf_kind(leaf) != ETCH_LEAF_CLOCK;
	struct etch_rlp_reader payload = ETCH_RLP_READER(&leaf[ETCH_LEAF_HEADER_SIZE],
							 size - ETCH_LEAF_HEADER_SIZE, &failed);
	struct etch_rlp_reader items = etch_rlp_get_list(&payload);

	etch_rlp_get_u64(&items);
	etch_rlp_get_u64(&items);
	return etch_rlp_get_bytes(&items).size > 0;
}

/* Takes up where the journal's last leaf left off. */
static int continue_stream(struct etch_notary *notary)
{
	uint64_t first = etch_account_first_unsigned(&notary->account, ETCH_QUEUE_BATCHES);
	const uint8_t *last = notary->log.next > 0 ? &notary->leaf[1] : NULL;

	RETURN_IF_ERROR(etch_log_seek(&notary->log, &notary->seal_cursor, first));
	if (last != NULL) {
		struct etch_log_cursor cursor = etch_log_last(&notary->log);
		int size = etch_leaves_read(notary, &cursor, notary->log.next - 1);

		if (size < 0) {
			return size;
		}
		notary->lacks_clock_leaf =
			first < notary->log.next && !names_block(notary, (size_t)size);
		if (etch_leaf_kind(last) == ETCH_LEAF_END) {
			end_stream(notary);
		}
	}
	etch_wall_clock_open(notary, last);
	return etch_refusals_restore(notary, last);
}

/* Reads no flash yet. */
static int configure(struct etch_notary *notary, struct etch_account_config *account,
		     const struct etch_notary_config *config)
{
	if (config->batch_size == 0 || config->batch_size > ETCH_BATCH_MAX || config->window == 0 ||
	    config->slot_count == 0) {
		return -EINVAL;
	}
	*account = (struct etch_account_config){
		.signer = config->signer,
		.clock = config->clock,
		.entropy = config->entropy,
		.pending = config->pending,
		.slots = config->slots,
		.slot_count = config->slot_count,
		.window = config->window,
		.queues[ETCH_QUEUE_BATCHES] = {&etch_batch_queue, &etch_commit_tx, notary,
					       &notary->log},
		.commitment_ops = &etch_batch_commitments,
		.on_event = config->on_event,
		.event_context = config->event_context,
	};
	memset(notary, 0, sizeof(*notary));
	notary->hasher = config->hasher;
	notary->batch_size = config->batch_size;
	notary->batch_age_ms = config->batch_age_ms;
	notary->firmware = config->firmware;
	if (outbox_of(notary) != NULL && config->calls != NULL) {
		etch_outbox_open(outbox_of(notary), &account->queues[ETCH_QUEUE_CALLS],
				 config->calls, &notary->account);
	}
	return 0;
}

static int open_whole(struct etch_notary *notary, const struct etch_notary_config *config,
		      const struct etch_account_config *account)
{
	RETURN_IF_ERROR(etch_log_mount(&notary->log, config->readings));
	if (!notary->log.has_secret) {
		RETURN_IF_ERROR(config->entropy->fill(config->entropy->context, notary->log.secret,
						      sizeof(notary->log.secret)));
	}
	return etch_account_open(&notary->account, account);
}

int etch_notary_open(struct etch_notary *notary, const struct etch_notary_config *config)
{
	struct etch_account_config account;

	RETURN_IF_ERROR(configure(notary, &account, config));
	RETURN_IF_ERROR(open_whole(notary, config, &account));
	RETURN_IF_ERROR(continue_stream(notary));
	etch_wall_clock_end_wake(notary);
	return 0;
}

int etch_notary_resume(struct etch_notary *notary, const struct etch_notary_config *config)
{
	struct etch_account_config account;

	RETURN_IF_ERROR(configure(notary, &account, config));

	/* Anything unusual is left to a whole opening. */
	if (etch_log_remount(&notary->log, config->readings) != 0 ||
	    etch_account_resume(&notary->account, &account) != 0 ||
	    !etch_wall_clock_is_continuous(notary)) {
		RETURN_IF_ERROR(open_whole(notary, config, &account));
	}
	return continue_stream(notary);
}

int etch_notary_suspend(struct etch_notary *notary)
{
	etch_wall_clock_save(notary);
	return etch_account_suspend(&notary->account);
}

int etch_notary_provision(struct etch_notary *notary, const uint8_t *policy, size_t size)
{
	return etch_account_provision(&notary->account, policy, size);
}

const struct etch_identity *etch_notary_identity(const struct etch_notary *notary)
{
	return etch_account_identity(&notary->account);
}

static bool is_retiring(const struct etch_notary *notary)
{
	const struct etch_identity *identity = etch_notary_identity(notary);

	return identity != NULL && (identity->terms.flags & ETCH_POLICY_RETIRED);
}

static int record(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		  const uint8_t *payload, size_t size)
{
	if (notary->stream_ended || is_retiring(notary)) {
		return -EROFS;
	}

	int error = etch_leaves_append(notary, index, kind, payload, size);

	if (error == -ENOSPC) {
		etch_refusals_add(notary);
	}

	/* In a small journal, a batch that waited to be full would never be. */
	if (error == -ENOSPC || etch_log_half_full_after(&notary->log, &notary->seal_cursor)) {
		hurry(notary);
	}
	return error;
}

int etch_notary_record(struct etch_notary *notary, uint64_t *index, const void *reading,
		       size_t size)
{
	return size > ETCH_READING_MAX ? -EMSGSIZE
				       : record(notary, index, ETCH_LEAF_READING, reading, size);
}

static int digest_data(struct etch_notary *notary, uint8_t out[ETCH_HASH_SIZE],
		       const struct etch_data *data)
{
	struct etch_sha256 hash;

	etch_sha256_init(&hash);
	for (size_t offset = 0; offset < data->size; offset += ETCH_READING_MAX) {
		size_t left = data->size - offset;
		size_t size = left < ETCH_READING_MAX ? left : ETCH_READING_MAX;

		RETURN_IF_ERROR(etch_data_read(data, notary->leaf, offset, size));
		etch_sha256_update(&hash, notary->leaf, size);
	}
	etch_sha256_final(&hash, out);
	return 0;
}

int etch_notary_record_data(struct etch_notary *notary, uint64_t *index,
			    const struct etch_data *data, const char *label)
{
	uint8_t digest[ETCH_HASH_SIZE];
	uint8_t payload[48 + ETCH_LABEL_MAX];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(payload, sizeof(payload));
	size_t label_size = label == NULL ? 0 : strlen(label);

	RETURN_IF_ERROR(label_size > ETCH_LABEL_MAX ? -EMSGSIZE
						    : digest_data(notary, digest, data));
	etch_rlp_put_u64(&writer, ETCH_HASH_SHA256);
	etch_rlp_put_u64(&writer, data->size);
	etch_rlp_put_bytes(&writer, digest, sizeof(digest));
	etch_rlp_put_bytes(&writer, (const uint8_t *)label, label_size);
	etch_rlp_end_list(&writer, 0);
	return record(notary, index, ETCH_LEAF_DIGEST, payload, writer.size);
}

int etch_notary_send(struct etch_notary *notary, uint64_t *id, const struct etch_call *call)
{
	struct etch_outbox *outbox = outbox_of(notary);

	RETURN_IF_ERROR(etch_account_load(&notary->account));
	return outbox == NULL || outbox->account == NULL ? -ENOTSUP
							 : etch_outbox_add(outbox, id, call);
}

int etch_notary_outcome(struct etch_notary *notary, enum etch_outcome *out, uint64_t id)
{
	RETURN_IF_ERROR(etch_account_load(&notary->account));
	return etch_account_outcome(&notary->account, out, id);
}

void etch_notary_flush(struct etch_notary *notary)
{
	notary->flush_below = notary->log.next;
	if (notary->lacks_clock_leaf) {
		notary->is_flushing = true;
		etch_clock_request(notary);
	}
}

void etch_notary_status(const struct etch_notary *notary, struct etch_status *out)
{
	etch_account_status(&notary->account, out);
	memcpy(out->stream, notary->log.stream, ETCH_STREAM_SIZE);
	out->next_index = notary->log.next;
	out->recorded = notary->log.tally;
	out->free_bytes = etch_log_free_bytes(&notary->log);
}

bool etch_notary_needs_link(struct etch_notary *notary)
{
	struct etch_account *account = &notary->account;
	uint64_t now = etch_account_now(account);

	/* A retired device may be asked for its balance. An idle one must hear of updates. */
	if (account->pending.used > 0 || is_retiring(notary) ||
	    now >= notary->clock.contact_due_ms ||
	    etch_account_due_ms(account, ETCH_QUEUE_BATCHES) <= now) {
		return true;
	}
	return etch_account_load(account) != 0 ||
	       etch_account_due_ms(account, ETCH_QUEUE_CALLS) <= now;
}

/* Whether time passes that the signer's own clock does not see. A secure one stops with the core.
 */
static bool may_have_slept(const struct etch_notary *notary)
{
	const struct etch_identity *identity = etch_notary_identity(notary);

	return notary->clock.rtc_source != 0 ||
	       (identity != NULL && identity->protection == ETCH_PROTECTION_ISOLATED);
}

void etch_notary_set_link(struct etch_notary *notary, bool up)
{
	etch_account_set_link(&notary->account, up);
	if (may_have_slept(notary)) {
		etch_account_request_refill(&notary->account);
	}
	if (up && notary->lacks_clock_leaf) {
		etch_clock_request(notary);
	}
}

/* Returns the balance to the owner. The nonce makes a repeat of the request harmless. */
static void sweep(struct etch_notary *notary, const struct etch_downlink *message)
{
	struct etch_call call = {.value = message->sweep.value,
				 .gas_limit = message->sweep.gas_limit};

	if (etch_account_may_sweep(&notary->account, message->sweep.nonce)) {
		memcpy(call.to, etch_notary_identity(notary)->terms.owner, ETCH_ADDRESS_SIZE);
		/* The value leaves room for the fees in the `progress` that follows, and no others.
		 */
		etch_account_void_price(&notary->account);
		(void)etch_notary_send(notary, NULL, &call);
	}
}

void etch_notary_receive(struct etch_notary *notary, const uint8_t *message, size_t size)
{
	struct etch_account *account = &notary->account;
	struct etch_downlink downlink;

	if (etch_downlink_decode(&downlink, message, size) != 0) {
		return;
	}
	if (downlink.type == ETCH_MESSAGE_SWEEP) {
		sweep(notary, &downlink);
	} else if (downlink.type != ETCH_MESSAGE_CLOCK) {
		etch_account_receive(account, &downlink);
	} else if (etch_account_accept_time(account, &downlink.clock)) {
		etch_clock_receive(notary, &downlink.clock);
	}
}

size_t etch_notary_step(struct etch_notary *notary, uint8_t message[ETCH_MESSAGE_MAX],
			uint64_t *wake_ms)
{
	if (is_retiring(notary) && !notary->stream_ended) {
		/* A full journal takes the last leaf once a batch is final. */
		if (etch_leaves_append(notary, NULL, ETCH_LEAF_END, NULL, 0) == 0) {
			end_stream(notary);
		}
		notary->flush_below = notary->log.next;
	}
	return etch_account_step(&notary->account, message, wake_ms, etch_clock_step(notary));
}
