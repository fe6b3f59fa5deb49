/* Opening the account, its state, and the choice of what to do next. */
#include "internal.h"

#include <errno.h>
#include <string.h>

uint64_t etch_account_now(const struct etch_account *account)
{
	return account->config.clock->now_ms(account->config.clock->context);
}

void etch_account_emit(const struct etch_account *account, const struct etch_event *event)
{
	if (account->config.on_event != NULL) {
		account->config.on_event(account->config.event_context, event);
	}
}

struct etch_event etch_job_event(enum etch_event_type type, const struct etch_slot *slot)
{
	bool is_call = slot->queue == ETCH_QUEUE_CALLS;

	/* A call's id is the index of its last entry, which is written once the rest are. */
	return (struct etch_event){.type = type,
				   .is_call = is_call,
				   .nonce = slot->nonce,
				   .first = is_call ? slot->first + slot->count - 1 : slot->first,
				   .count = is_call ? 1 : slot->count};
}

/* -EINPROGRESS is no obstacle: it says that something else must end first. */
void etch_account_stumble(struct etch_account *account, int error)
{
	if (error != 0 && error != -EINPROGRESS) {
		account->obstacle = error;
		account->over_budget |= error == -EAGAIN;
		account->retry_at_ms = etch_account_now(account) +
				       (error == -EAGAIN ? BUDGET_RETRY_MS : FAULT_RETRY_MS);
	}
}

/*
 * A journal on external flash can outlive the key. The new key takes over the readings that are
 * not final, but none of the old one's nonces, signatures or calls.
 */
static int bind_ledger(struct etch_account *account)
{
	static const uint8_t unbound[ETCH_ADDRESS_SIZE];
	const struct etch_queue *calls = &account->config.queues[ETCH_QUEUE_CALLS];
	struct etch_settlement settled = account->ledger.settled;
	bool had_key = memcmp(settled.address, unbound, ETCH_ADDRESS_SIZE) != 0;

	if (memcmp(settled.address, account->identity.address, ETCH_ADDRESS_SIZE) == 0) {
		return 0;
	}
	memcpy(settled.address, account->identity.address, ETCH_ADDRESS_SIZE);
	if (!had_key) {
		return etch_ledger_settle(&account->ledger, &settled);
	}
	settled.nonce = 0;
	settled.freed[ETCH_QUEUE_CALLS] = calls->ops != NULL ? calls->log->next : 0;
	return etch_ledger_restart(&account->ledger, &settled);
}

void etch_account_load_identity(struct etch_account *account)
{
	const struct etch_signer *signer = account->config.signer;

	account->identity_error = signer->ops->identity(signer->context, &account->identity);
	if (account->identity_error == 0 && bind_ledger(account) != 0) {
		account->identity_error = -EIO;
	}
	if (account->identity_error != 0 && account->identity_error != -ENOENT) {
		etch_account_stumble(account, -EIO);
	}
}

static int release_logs(struct etch_account *account)
{
	int error = 0;

	for (int id = 0; error == 0 && id < ETCH_QUEUE_COUNT; id++) {
		if (account->config.queues[id].ops != NULL) {
			error = etch_log_release(account->config.queues[id].log,
						 account->ledger.settled.freed[id]);
		}
	}
	return error;
}

int etch_account_settle(struct etch_account *account, struct etch_settlement *settled)
{
	const struct etch_log *leaves = account->config.queues[ETCH_QUEUE_BATCHES].log;
	uint64_t first = account->ledger.settled.freed[ETCH_QUEUE_BATCHES];
	uint64_t end = settled->freed[ETCH_QUEUE_BATCHES];

	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if (slot->first + slot->count <= settled->freed[slot->queue]) {
			settled->readings += slot->readings;
		}
	}
	/* Readings lost to damage are in no batch's count, and wait no longer either. */
	if (end == leaves->next) {
		settled->readings = leaves->tally;
	}

	int error = etch_ledger_settle(&account->ledger, settled);

	if (error != 0) {
		return error;
	}
	if (end > first) {
		etch_account_emit(account, &(struct etch_event){.type = ETCH_EVENT_FINAL,
								.first = first,
								.count = (uint32_t)(end - first)});
	}
	return release_logs(account);
}

int etch_account_drop_call(struct etch_account *account, const struct etch_slot *call,
			   enum etch_event_type why)
{
	struct etch_settlement settled = account->ledger.settled;
	struct etch_event event = etch_job_event(why, call);

	if (!etch_ledger_is_front(&account->ledger, call)) {
		return -EINPROGRESS;
	}
	event.outcome = ETCH_OUTCOME_UNSIGNED;
	etch_account_emit(account, &event);
	settled.freed[ETCH_QUEUE_CALLS] = call->first + call->count;
	return etch_account_settle(account, &settled);
}

/* The stream is the ledger's; if that was lost, a log's; and only if all are blank, a new one. */
static int begin_stream(struct etch_account *account)
{
	const struct etch_entropy *entropy = account->config.entropy;
	struct etch_settlement settled = {0};
	int error = entropy->fill(entropy->context, settled.stream, ETCH_STREAM_SIZE);

	for (int id = 0; id < ETCH_QUEUE_COUNT; id++) {
		const struct etch_queue *queue = &account->config.queues[id];

		if (queue->ops == NULL || queue->log->opened == 0) {
			continue;
		}

		memcpy(settled.stream, queue->log->stream, ETCH_STREAM_SIZE);

		/* Nothing says which calls were sent, and a call must never be sent twice. */
		settled.freed[id] = id == ETCH_QUEUE_CALLS ? queue->log->next : queue->log->oldest;
	}
	return error != 0 ? error : etch_ledger_settle(&account->ledger, &settled);
}

static int join_logs(struct etch_account *account)
{
	const struct etch_ledger *ledger = &account->ledger;

	for (int id = 0; id < ETCH_QUEUE_COUNT; id++) {
		struct etch_log *log = account->config.queues[id].log;

		if (account->config.queues[id].ops == NULL) {
			continue;
		}
		if (log->opened > 0 &&
		    memcmp(log->stream, ledger->settled.stream, ETCH_STREAM_SIZE) != 0) {
			return -EXDEV;
		}
		memcpy(log->stream, ledger->settled.stream, ETCH_STREAM_SIZE);
		etch_log_skip_to(log, ledger->settled.freed[id]);
	}
	ETCH_FOR_EACH_SLOT(ledger, slot) {
		if (account->config.queues[slot->queue].ops == NULL) {
			return -EXDEV;
		}
		etch_log_skip_to(account->config.queues[slot->queue].log,
				 slot->first + slot->count);
	}
	return release_logs(account);
}

int etch_account_open(struct etch_account *account, const struct etch_account_config *config)
{
	*account = (struct etch_account){.config = *config};
	if (config->window == 0 || config->slot_count == 0) {
		return -EINVAL;
	}

	int error = etch_ledger_open(&account->ledger, config->pending, config->slots,
				     config->slot_count);

	if (error == 0 && !account->ledger.has_settlement) {
		error = begin_stream(account);
	}
	error = error != 0 ? error : join_logs(account);

	/* A random first tag keeps answers to an earlier boot's polls from passing as fresh. */
	error = error != 0 ? error
			   : config->entropy->fill(config->entropy->context,
						   (uint8_t *)&account->tag, sizeof(account->tag));
	if (error == 0) {
		etch_account_load_identity(account);
		account->reported = etch_account_state(account);
	}
	return error;
}

int etch_account_provision(struct etch_account *account, const uint8_t *policy, size_t size)
{
	const struct etch_signer *signer = account->config.signer;
	int error = signer->ops->provision(signer->context, policy, size);

	if (error != 0) {
		return error;
	}
	etch_account_load_identity(account);
	etch_account_report_state(account);
	return account->identity_error;
}

const struct etch_identity *etch_account_identity(const struct etch_account *account)
{
	return account->identity_error == 0 ? &account->identity : NULL;
}

static bool is_capped(const struct etch_account *account)
{
	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if ((slot->flags & SLOT_CAPPED) &&
		    slot->nonce >= account->session.progress.included) {
			return true;
		}
	}
	return false;
}

enum etch_state etch_account_state(const struct etch_account *account)
{
	const struct etch_session *session = &account->session;
	const struct etch_ledger *ledger = &account->ledger;
	uint32_t hold = session->progress.hold;

	if (account->identity_error == -ENOENT) {
		return ETCH_STATE_UNPROVISIONED;
	}
	if (account->identity_error != 0 ||
	    (account->obstacle != 0 && account->obstacle != -EAGAIN)) {
		return ETCH_STATE_FAULT;
	}
	if (account->stream_ended && ledger->settled.freed[ETCH_QUEUE_BATCHES] ==
					     account->config.queues[ETCH_QUEUE_BATCHES].log->next) {
		return ETCH_STATE_RETIRED;
	}
	if (!session->up) {
		return ETCH_STATE_OFFLINE;
	}
	if (hold == ETCH_REASON_NO_FUNDS) {
		return ETCH_STATE_NO_FUNDS;
	}
	if (session->refused || (hold != 0 && hold != ETCH_REASON_NO_NODE)) {
		return ETCH_STATE_REFUSED;
	}
	if (is_capped(account)) {
		return ETCH_STATE_OVER_CEILING;
	}
	if (account->over_budget) {
		return ETCH_STATE_OVER_BUDGET;
	}
	if (hold != 0 || session->progress.price.gas_limit == 0 ||
	    ledger->next_nonce < session->progress.included) {
		return ETCH_STATE_SYNCING;
	}
	return ETCH_STATE_READY;
}

void etch_account_report_state(struct etch_account *account)
{
	struct etch_event event = {.type = ETCH_EVENT_STATE, .state = etch_account_state(account)};

	if (event.state == account->reported) {
		return;
	}

	/* The operator should hear of what only the device knows without a long wait. */
	bool relay_knows = event.state == account->session.told ||
			   event.state == ETCH_STATE_SYNCING ||
			   event.state == ETCH_STATE_NO_FUNDS || event.state == ETCH_STATE_REFUSED;

	if (!relay_knows) {
		etch_uplink_poll_now(account);
	}
	event.reason = event.state == ETCH_STATE_FAULT ? account->obstacle : 0;
	account->reported = event.state;
	etch_account_emit(account, &event);
}

bool etch_account_is_settled(const struct etch_account *account)
{
	return account->session.answered && !account->session.awaiting &&
	       etch_uplink_all_stored(account) &&
	       etch_signing_due_ms(account) > etch_account_now(account);
}

void etch_account_set_link(struct etch_account *account, bool up)
{
	account->session = (struct etch_session){.up = up, .awaiting = true};

	/* The first answer says what the relay lacks. */
	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		slot->flags &= SLOT_LOST | SLOT_CAPPED | SLOT_STORED | SLOT_INCLUDED;
	}
	etch_account_report_state(account);
}

static void wake_by(uint64_t *wake_ms, uint64_t time_ms)
{
	*wake_ms = time_ms < *wake_ms ? time_ms : *wake_ms;
}

static void clear_obstacle(struct etch_account *account)
{
	bool was_doubtful = account->ledger.doubtful;
	int error = etch_ledger_recover(&account->ledger);

	account->obstacle = 0;
	etch_account_stumble(account, error != 0 ? error : release_logs(account));
	if (account->identity_error != 0) {
		etch_account_load_identity(account);
	}
	if (was_doubtful) {
		account->session =
			(struct etch_session){.up = account->session.up, .awaiting = true};
	}
}

/* Returns whether a job is due that has to wait for news. */
static bool sign_if_due(struct etch_account *account, uint64_t now, uint64_t *wake_ms)
{
	struct etch_session *session = &account->session;
	uint64_t due = etch_signing_due_ms(account);

	if (due > now) {
		account->over_budget &= account->ledger.next_nonce > session->progress.included;
		wake_by(wake_ms, due);
		return false;
	}
	if (account->obstacle != 0) {
		return false;
	}
	if (!etch_signing_has_room(account)) {
		return true;
	}
	if (now - session->priced_at_ms >= PRICE_LIFE_MS) {
		session->poll_at_ms = session->awaiting ? session->poll_at_ms : 0;
		return true;
	}

	int error = etch_signing_next(account);

	etch_account_stumble(account, error);
	if (error == 0) {
		wake_by(wake_ms, now);
	}
	return error == -EINPROGRESS;
}

static void converse(struct etch_account *account, struct etch_rlp_writer *message,
		     uint64_t *wake_ms)
{
	struct etch_session *session = &account->session;
	uint64_t now = etch_account_now(account);

	etch_account_stumble(account, etch_uplink_upload(account, message));
	if (message->size > 0) {
		return;
	}

	bool blocked = sign_if_due(account, now, wake_ms);

	if (!account->ledger.doubtful) {
		etch_account_stumble(account, etch_uplink_upload(account, message));
	}
	etch_account_report_state(account);

	/* An idle device sets no timer. */
	bool expects_news =
		blocked || session->awaiting || etch_ledger_next(&account->ledger, NULL) != NULL;

	if (message->size == 0 &&
	    (session->has_news || (expects_news && session->poll_at_ms <= now))) {
		etch_uplink_poll(account, message);
	} else if (expects_news) {
		wake_by(wake_ms, session->poll_at_ms);
	}
}

static void tick_signer(struct etch_account *account)
{
	const struct etch_signer *signer = account->config.signer;
	uint64_t now = etch_account_now(account);

	/* A failed save only delays the budget's refill, and the next signature reports it. */
	if (account->identity_error == 0 && now - account->ticked_at_ms >= TICK_INTERVAL_MS) {
		account->ticked_at_ms = now;
		(void)signer->ops->tick(signer->context);
	}
}

size_t etch_account_step(struct etch_account *account, uint8_t message[ETCH_MESSAGE_MAX],
			 uint64_t *wake_ms)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(message, ETCH_MESSAGE_MAX);

	*wake_ms = ETCH_NEVER;
	tick_signer(account);
	if (account->obstacle != 0 && etch_account_now(account) >= account->retry_at_ms) {
		clear_obstacle(account);
	}
	if (account->session.up && account->identity_error == 0 && !account->ledger.doubtful) {
		converse(account, &writer, wake_ms);
	}
	if (account->obstacle != 0 && (account->session.up || account->obstacle != -EAGAIN)) {
		wake_by(wake_ms, account->retry_at_ms);
	}
	etch_account_report_state(account);
	if (writer.size > 0) {
		etch_rlp_end_list(&writer, 0);
	}
	return writer.overflow ? 0 : writer.size;
}
