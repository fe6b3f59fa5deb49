/* Opening the account, its state, and the choice of what to do next. */
#include "internal.h"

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

void etch_account_set_error(struct etch_account *account, int error)
{
	if (error != 0 && error != -EINPROGRESS) {
		account->error = error;
		account->sender.over_budget |= error == -EAGAIN;
		account->retry_at_ms = etch_account_now(account) +
				       (error == -EAGAIN ? BUDGET_RETRY_MS : FAULT_RETRY_MS);
	}
}

/*
 * A journal on external flash can outlive the key. The new key takes over the readings that are
 * not final, but none of the old one's nonces, signatures or calls.
 */
static int bind_to_key(struct etch_account *account)
{
	static const uint8_t unbound[ETCH_ADDRESS_SIZE];
	const struct etch_queue *calls = &account->config.queues[ETCH_QUEUE_CALLS];
	struct etch_checkpoint checkpoint = account->pending.checkpoint;
	bool had_key = memcmp(checkpoint.address, unbound, ETCH_ADDRESS_SIZE) != 0;

	if (memcmp(checkpoint.address, account->identity.address, ETCH_ADDRESS_SIZE) == 0) {
		return 0;
	}
	memcpy(checkpoint.address, account->identity.address, ETCH_ADDRESS_SIZE);
	if (!had_key) {
		return etch_pending_checkpoint(&account->pending, &checkpoint);
	}
	checkpoint.nonce = 0;
	etch_outcomes_add(&checkpoint, calls->ops != NULL ? calls->log->next : 0, OUTCOME_UNKNOWN);
	return etch_pending_restart(&account->pending, &checkpoint);
}

static void read_identity(struct etch_account *account)
{
	const struct etch_signer *signer = account->config.signer;

	account->identity_error = signer->ops->identity(signer->context, &account->identity);
}

static void adopt_identity(struct etch_account *account)
{
	struct etch_checkpoint checkpoint = account->pending.checkpoint;

	if (account->identity_error == 0 && bind_to_key(account) != 0) {
		account->identity_error = -EIO;
	}
	/* A signer that failed as the stream began was taken to have a key, and has none. */
	if (account->identity_error == -ENOENT && checkpoint.key_is_older) {
		checkpoint.key_is_older = false;
		etch_account_set_error(account,
				       etch_pending_checkpoint(&account->pending, &checkpoint));
	}
	if (account->identity_error != 0 && account->identity_error != -ENOENT) {
		etch_account_set_error(account, -EIO);
	}
}

void etch_account_load_identity(struct etch_account *account)
{
	read_identity(account);
	adopt_identity(account);
}

static int open_journal(struct etch_account *account)
{
	const struct etch_account_config *config = &account->config;
	const struct etch_queue *calls = &config->queues[ETCH_QUEUE_CALLS];
	struct etch_log *leaves = config->queues[ETCH_QUEUE_BATCHES].log;
	bool was_resumed = account->pending.slots != NULL;

	RETURN_IF_ERROR(calls->ops != NULL ? etch_log_mount(calls->log, calls->log->storage) : 0);
	RETURN_IF_ERROR(etch_pending_open(&account->pending, config->pending, config->slots,
					  config->slot_count));

	/* With no checkpoint the stream goes on from the oldest leaf, which a remount leaves out.
	 */
	if (was_resumed && !account->pending.has_checkpoint) {
		RETURN_IF_ERROR(etch_log_mount(leaves, leaves->storage));
	}
	RETURN_IF_ERROR(etch_jobs_open(account));
	account->is_loaded = true;
	adopt_identity(account);
	return 0;
}

int etch_account_start(struct etch_account *account)
{
	const struct etch_entropy *entropy = account->config.entropy;

	account->reported = etch_account_state(account);

	/* A random first tag keeps answers to an earlier boot's polls from passing as fresh. */
	return entropy->fill(entropy->context, (uint8_t *)&account->tag, sizeof(account->tag));
}

int etch_account_open(struct etch_account *account, const struct etch_account_config *config)
{
	*account = (struct etch_account){.config = *config};
	read_identity(account);
	RETURN_IF_ERROR(open_journal(account));
	return etch_account_start(account);
}

int etch_account_load(struct etch_account *account)
{
	int error = account->is_loaded ? 0 : open_journal(account);

	account->pending.needs_reload |= error != 0;
	etch_account_set_error(account, error);
	return error;
}

int etch_account_provision(struct etch_account *account, const uint8_t *policy, size_t size)
{
	const struct etch_signer *signer = account->config.signer;

	RETURN_IF_ERROR(etch_account_load(account));
	RETURN_IF_ERROR(signer->ops->provision(signer->context, policy, size));
	etch_account_load_identity(account);
	etch_account_report_state(account);
	return account->identity_error;
}

const struct etch_identity *etch_account_identity(const struct etch_account *account)
{
	return account->identity_error == 0 ? &account->identity : NULL;
}

bool etch_account_needs_transactions(const struct etch_account *account)
{
	return !has_aggregator(account) || etch_sender_in_flight(&account->pending) > 0 ||
	       etch_sender_due_ms(account) != ETCH_NEVER;
}

enum etch_state etch_account_state(const struct etch_account *account)
{
	const struct etch_session *session = &account->session;
	const struct etch_pending *pending = &account->pending;
	bool transacts = etch_account_needs_transactions(account);
	uint32_t hold = transacts || session->progress.hold != ETCH_REASON_NO_FUNDS
				? session->progress.hold
				: 0;

	if (account->identity_error == -ENOENT) {
		return ETCH_STATE_UNPROVISIONED;
	}
	if (account->identity_error != 0 || (account->error != 0 && account->error != -EAGAIN)) {
		return ETCH_STATE_FAULT;
	}
	if (account->stream_ended && pending->checkpoint.freed[ETCH_QUEUE_BATCHES] ==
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
	if (etch_sender_is_capped(account)) {
		return ETCH_STATE_OVER_CEILING;
	}
	if (account->sender.over_budget) {
		return ETCH_STATE_OVER_BUDGET;
	}
	if (hold != 0 || (has_aggregator(account) && !session->handover.is_open) ||
	    (transacts && (session->progress.price.gas_limit == 0 ||
			   pending->next_nonce < session->progress.included))) {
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
	bool relay_knows = event.state == account->session.polled_state ||
			   event.state == ETCH_STATE_SYNCING ||
			   event.state == ETCH_STATE_NO_FUNDS || event.state == ETCH_STATE_REFUSED;

	if (!relay_knows) {
		account->session.poll_wanted = true;
	}
	event.reason = event.state == ETCH_STATE_FAULT ? account->error : 0;
	account->reported = event.state;
	etch_account_emit(account, &event);
}

void etch_account_status(const struct etch_account *account, struct etch_status *out)
{
	out->state = etch_account_state(account);
	out->final = account->pending.checkpoint.readings;
	out->next_nonce = account->pending.next_nonce;
	out->settled = account->session.answered && etch_uplink_is_idle(account);
	out->blocked = etch_account_blocked(account);
	out->pending = account->pending.used;
}

const struct etch_signer *etch_account_signer(const struct etch_account *account)
{
	return account->config.signer;
}

uint64_t etch_account_first_unsigned(const struct etch_account *account, enum etch_queue_id id)
{
	return account->pending.unsigned_from[id];
}

void etch_account_end_stream(struct etch_account *account)
{
	account->stream_ended = true;
}

bool etch_account_key_is_older(const struct etch_account *account)
{
	return account->pending.checkpoint.key_is_older;
}

const struct etch_refusals *etch_account_refusals(const struct etch_account *account)
{
	return &account->pending.refusals;
}

void etch_account_save_refusals(struct etch_account *account, const struct etch_refusals *refusals)
{
	if (etch_account_load(account) == 0 && !account->pending.needs_reload) {
		etch_account_set_error(account,
				       etch_pending_store_refusals(&account->pending, refusals));
	}
}

void etch_account_void_price(struct etch_account *account)
{
	account->session.price_is_void = true;
}

void etch_account_request_clock(struct etch_account *account)
{
	/* One that is on its way is fresh enough, and a second poll would void its answer. */
	if (account->clock_request == ETCH_CLOCK_REQUEST_NONE) {
		account->clock_request = ETCH_CLOCK_REQUEST_UNSENT;
		account->session.poll_wanted = true;
		account->session.backoff_ms = 0;
	}
}

bool etch_account_awaits_clock(const struct etch_account *account)
{
	return account->clock_request != ETCH_CLOCK_REQUEST_NONE;
}

bool etch_account_clock_is_imminent(const struct etch_account *account)
{
	return account->session.up && (account->clock_request == ETCH_CLOCK_REQUEST_UNSENT ||
				       account->clock_request == ETCH_CLOCK_REQUEST_SENT);
}

bool etch_account_accept_time(struct etch_account *account, const struct etch_relay_time *time)
{
	if (!account->polled_for_clock || time->tag != account->tag) {
		return false;
	}
	account->polled_for_clock = false;
	account->clock_request = ETCH_CLOCK_REQUEST_NONE;
	return true;
}

bool etch_account_may_sweep(const struct etch_account *account, uint64_t nonce)
{
	const struct etch_queue *calls = &account->config.queues[ETCH_QUEUE_CALLS];

	return etch_account_state(account) == ETCH_STATE_RETIRED && calls->ops != NULL &&
	       nonce == account->pending.next_nonce &&
	       account->pending.checkpoint.freed[ETCH_QUEUE_CALLS] == calls->log->next;
}

void etch_account_set_link(struct etch_account *account, bool up)
{
	if (up) {
		(void)etch_account_load(account);
	}
	account->session = (struct etch_session){.up = up, .awaiting = true};
	if (etch_account_awaits_clock(account)) {
		account->clock_request = ETCH_CLOCK_REQUEST_UNSENT;
	}

	/* The first answer says what the relay lacks. */
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		slot->flags &= SLOT_NONCE_LOST | SLOT_CAPPED | SLOT_STORED | SLOT_INCLUDED;
	}
	etch_account_report_state(account);
}

static void retry_after_error(struct etch_account *account)
{
	bool reloads = account->pending.needs_reload;
	int error = account->is_loaded ? etch_pending_recover(&account->pending)
				       : open_journal(account);

	if (error == 0) {
		error = etch_jobs_release_logs(account);
	}
	account->pending.needs_reload |= !account->is_loaded;
	account->error = 0;
	etch_account_set_error(account, error);
	if (account->identity_error != 0) {
		etch_account_load_identity(account);
	}
	if (reloads) {
		account->session =
			(struct etch_session){.up = account->session.up, .awaiting = true};
	}
}

static void step_online(struct etch_account *account, struct etch_rlp_writer *message,
			uint64_t *wake_ms)
{
	struct etch_session *session = &account->session;
	uint64_t now = etch_account_now(account);

	etch_account_set_error(account, etch_uplink_upload(account, message));
	if (message->size > 0) {
		return;
	}

	bool blocked = !etch_aggregated_sign_due(account, wake_ms) &&
		       etch_sender_sign_due(account, now, wake_ms);

	if (!account->pending.needs_reload) {
		etch_account_set_error(account, etch_uplink_upload(account, message));
	}
	etch_account_report_state(account);

	/* An idle device sets no timer, unless it is retired: a `sweep` may have been lost. */
	bool keeps_polling = blocked || session->awaiting ||
			     etch_pending_next(&account->pending, NULL) != NULL ||
			     etch_account_state(account) == ETCH_STATE_RETIRED;

	if (message->size == 0 &&
	    (session->poll_wanted || (keeps_polling && session->poll_at_ms <= now))) {
		etch_uplink_poll(account, message);
	} else if (keeps_polling) {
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
			 uint64_t *wake_ms, bool wants_clock)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(message, ETCH_MESSAGE_MAX);

	*wake_ms = ETCH_NEVER;
	account->wants_clock = wants_clock;
	tick_signer(account);
	if (account->error != 0 && etch_account_now(account) >= account->retry_at_ms) {
		retry_after_error(account);
	}
	if (account->identity_error == 0 && !account->pending.needs_reload) {
		if (account->session.up) {
			step_online(account, &writer, wake_ms);
		} else {
			etch_aggregated_sign_due(account, wake_ms);
		}
	}
	if (account->error != 0 && (account->session.up || account->error != -EAGAIN)) {
		wake_by(wake_ms, account->retry_at_ms);
	}
	etch_account_report_state(account);
	if (writer.size > 0) {
		etch_rlp_end_list(&writer, 0);
	}
	return writer.overflow ? 0 : writer.size;
}
