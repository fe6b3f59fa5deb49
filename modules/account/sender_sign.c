/* Signs jobs as transactions: their nonces and fees. None is sent before it is in flash. */
#include "internal.h"

static const struct etch_u256 no_value;

static uint64_t next_resign_ms(const struct etch_sender *sender)
{
	uint64_t burst_ms = (RESIGN_BURST - 1) * (uint64_t)RESIGN_INTERVAL_MS;

	return sender->refilled_ms > burst_ms ? sender->refilled_ms - burst_ms : 0;
}

static bool take_resign_token(struct etch_sender *sender, uint64_t now)
{
	if (now < next_resign_ms(sender)) {
		return false;
	}
	sender->refilled_ms = now > sender->refilled_ms ? now : sender->refilled_ms;
	sender->refilled_ms += RESIGN_INTERVAL_MS;
	return true;
}

/* The oldest signed batch that needs a transaction: it lost its nonce, or had an aggregator. */
static struct etch_slot *oldest_without_nonce(const struct etch_account *account)
{
	struct etch_slot *oldest = NULL;

	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (lacks_nonce(slot) && (oldest == NULL || slot->first < oldest->first)) {
			oldest = slot;
		}
	}
	return has_aggregator(account) ? NULL : oldest;
}

static uint64_t queue_due_ms(const struct etch_account *account, enum etch_queue_id id)
{
	return id == ETCH_QUEUE_BATCHES && has_aggregator(account)
		       ? ETCH_NEVER
		       : etch_account_due_ms(account, id);
}

uint64_t etch_sender_due_ms(const struct etch_account *account)
{
	const struct etch_slot *slot = oldest_without_nonce(account);
	uint64_t due = ETCH_NEVER;

	if (slot != NULL) {
		due = slot->nonce == ETCH_NO_NONCE ? 0 : next_resign_ms(&account->sender);
	}
	for (enum etch_queue_id id = 0; id < ETCH_QUEUE_COUNT; id++) {
		wake_by(&due, queue_due_ms(account, id));
	}
	return due;
}

static bool window_is_open(const struct etch_account *account)
{
	const struct etch_progress *progress = &account->session.progress;
	uint64_t nonce = account->pending.next_nonce;

	return account->session.answered && !account->session.refused && progress->hold == 0 &&
	       progress->price.gas_limit != 0 && nonce >= progress->included &&
	       nonce - progress->included < account->config.window;
}

static void apply_price(struct etch_tx *tx, const struct etch_price *price)
{
	tx->gas_limit = price->gas_limit;
	tx->tip = price->tip;
	tx->fee = price->fee;
}

static int build_tx(struct etch_account *account, struct etch_tx *out,
		    struct etch_signed_job *signed_job, bool is_new)
{
	const struct etch_queue *queue = &account->config.queues[signed_job->job.queue];

	*out = (struct etch_tx){.type = signed_job->type,
				.chain_id = account->identity.terms.chain_id,
				.nonce = signed_job->nonce};
	apply_price(out, &signed_job->price);
	return queue->tx_ops->describe(queue->context, out, &signed_job->job, is_new);
}

static int sign_into(struct etch_account *account, struct etch_slot *slot,
		     struct etch_signed_job *signed_job, struct etch_tx *tx)
{
	const struct etch_signer *signer = account->config.signer;
	uint8_t tx_hash[32];

	signed_job->type = tx->type;
	apply_price(tx, &signed_job->price);
	RETURN_IF_ERROR(signer->ops->sign_tx(signer->context, &signed_job->signature, tx));
	RETURN_IF_ERROR(etch_tx_hash(tx_hash, tx, &signed_job->signature));
	RETURN_IF_ERROR(etch_pending_store(&account->pending, slot, signed_job));
	slot->flags = SLOT_UNSENT;
	account->sender.over_budget = false;
	if (account->session.uploading == slot) {
		account->session.uploading = NULL;
	}
	etch_uplink_reset_backoff(account);

	struct etch_event event = etch_job_event(ETCH_EVENT_SIGNED, slot);

	event.tx_hash = tx_hash;
	etch_account_emit(account, &event);
	return 0;
}

/* Signs at the next nonce, for the relay's price or as near to it as the policy allows. */
static int sign_at_next_nonce(struct etch_account *account, struct etch_slot *slot,
			      struct etch_signed_job *signed_job)
{
	const struct etch_progress *hints = &account->session.progress;
	struct etch_tx tx;

	signed_job->type = hints->type;
	signed_job->nonce = account->pending.next_nonce;
	signed_job->price = hints->price;
	if (hints->type == ETCH_TX_EIP155) {
		signed_job->price.tip = hints->price.fee;
	}
	RETURN_IF_ERROR(build_tx(account, &tx, signed_job, true));
	signed_job->price.gas_limit = tx.gas_limit;

	/* A fee cut to make room for a value might never be mined, so such a call is refused. */
	etch_price_cap(&signed_job->price, &account->identity.terms, &no_value);
	etch_price_shape(&signed_job->price, tx.type);
	return sign_into(account, slot, signed_job, &tx);
}

/* The batch keeps its boundaries and its root, unless a part of it is final. */
static int move_to_next_nonce(struct etch_account *account, struct etch_slot *slot)
{
	struct etch_signed_job signed_job;

	RETURN_IF_ERROR(etch_pending_load(&account->pending, &signed_job, slot));
	if (slot->first < account->pending.checkpoint.freed[slot->queue]) {
		RETURN_IF_ERROR(etch_jobs_prepare_again(account, &signed_job.job));
	}
	return sign_at_next_nonce(account, slot, &signed_job);
}

static int sign_new(struct etch_account *account, struct etch_slot *slot, enum etch_queue_id id)
{
	struct etch_signed_job signed_job = {0};
	int error = etch_jobs_prepare_next(account, &signed_job.job, id, false);
	bool forbidden = false;

	if (error == 0) {
		error = sign_at_next_nonce(account, slot, &signed_job);
		forbidden = id == ETCH_QUEUE_CALLS &&
			    (error == -EPERM || error == -ERANGE || error == -EINVAL);
	}
	if (error != -ECANCELED && !forbidden) {
		return error;
	}

	struct etch_slot call = {
		.queue = (uint8_t)id, .first = signed_job.job.first, .count = signed_job.job.count};

	return etch_jobs_drop_call(account, &call,
				   forbidden ? ETCH_EVENT_OUTCOME : ETCH_EVENT_DAMAGED);
}

static bool has_free_slot(const struct etch_account *account)
{
	const struct etch_pending *pending = &account->pending;

	/* Calls can be stuck for good, so they leave half the slots to an aggregator's batches. */
	return pending->used < pending->slot_count &&
	       !(has_aggregator(account) &&
		 2 * etch_sender_in_flight(pending) >= pending->slot_count);
}

bool etch_sender_has_slot(const struct etch_account *account)
{
	return oldest_without_nonce(account) != NULL || has_free_slot(account);
}

static int sign_next(struct etch_account *account)
{
	static const enum etch_queue_id order[] = {ETCH_QUEUE_CALLS, ETCH_QUEUE_BATCHES};
	struct etch_slot *slot = oldest_without_nonce(account);
	uint64_t now = etch_account_now(account);
	int result = -EINPROGRESS;

	if (slot != NULL &&
	    (slot->nonce == ETCH_NO_NONCE || take_resign_token(&account->sender, now))) {
		return move_to_next_nonce(account, slot);
	}
	if (!has_free_slot(account)) {
		return -EINPROGRESS;
	}
	slot = etch_pending_free_slot(&account->pending);

	/* A call that must wait, for the budget or for those before it, holds up no batch. */
	for (size_t i = 0; i < ETCH_QUEUE_COUNT; i++) {
		int error = queue_due_ms(account, order[i]) <= now
				    ? sign_new(account, slot, order[i])
				    : -EINPROGRESS;

		if (error != -EAGAIN && error != -EINPROGRESS) {
			return error;
		}
		result = error == -EAGAIN ? error : result;
	}
	return result;
}

/* Signs the slot's job again at the same nonce, type and price as @p signed_job has. */
static int sign_again(struct etch_account *account, struct etch_slot *slot,
		      struct etch_signed_job *signed_job)
{
	struct etch_tx tx;

	if (!take_resign_token(&account->sender, etch_account_now(account))) {
		return -EINPROGRESS;
	}
	RETURN_IF_ERROR(build_tx(account, &tx, signed_job, true));
	return sign_into(account, slot, signed_job, &tx);
}

/* The value that limits how far a fee may rise. As at first, none cuts it to make room for gas. */
static int competing_value(struct etch_account *account, struct etch_u256 *out,
			   struct etch_signed_job *signed_job, uint64_t gas_limit)
{
	struct etch_tx tx;
	int error = build_tx(account, &tx, signed_job, false);
	bool competes =
		gas_limit <= tx.gas_limit && !etch_terms_is_sweep(&account->identity.terms, &tx);

	*out = competes ? tx.value : no_value;
	return error;
}

int etch_sender_reprice(struct etch_account *account, struct etch_slot *slot,
			const struct etch_price *asked)
{
	struct etch_signed_job signed_job;
	struct etch_price price = *asked;
	bool relay_has_leaves = (slot->flags & (SLOT_UNSENT | SLOT_BARE)) != SLOT_UNSENT;

	RETURN_IF_ERROR(etch_pending_load(&account->pending, &signed_job, slot));
	etch_price_shape(&price, signed_job.type);
	if (!etch_price_covers(&signed_job.price, &price)) {
		struct etch_u256 value;

		RETURN_IF_ERROR(competing_value(account, &value, &signed_job, price.gas_limit));
		/* One with too little gas never reached a node, so it need not be outbid. */
		if (etch_price_cap(&price, &account->identity.terms, &value) &&
		    price.gas_limit <= signed_job.price.gas_limit &&
		    !etch_price_replaces(&price, &signed_job.price)) {
			slot->flags |= SLOT_CAPPED;
			return 0;
		}
		signed_job.price = price;
		RETURN_IF_ERROR(sign_again(account, slot, &signed_job));
	}
	slot->flags |= SLOT_UNSENT | (relay_has_leaves ? SLOT_BARE : 0);
	return 0;
}

int etch_sender_reseal(struct etch_account *account, struct etch_slot *slot)
{
	struct etch_signed_job signed_job;

	RETURN_IF_ERROR(etch_pending_load(&account->pending, &signed_job, slot));

	struct etch_job old = signed_job.job;

	RETURN_IF_ERROR(etch_jobs_prepare_again(account, &signed_job.job));
	if (memcmp(old.note, signed_job.job.note, sizeof(old.note)) == 0) {
		return 0;
	}
	etch_price_cap(&signed_job.price, &account->identity.terms, &no_value);
	return sign_again(account, slot, &signed_job);
}

bool etch_sender_sign_due(struct etch_account *account, uint64_t now, uint64_t *wake_ms)
{
	struct etch_session *session = &account->session;
	uint64_t due = etch_sender_due_ms(account);

	if (due > now) {
		account->sender.over_budget &=
			account->pending.next_nonce > session->progress.included;
		wake_by(wake_ms, due);
		return false;
	}
	if (account->error != 0) {
		return false;
	}
	if (!window_is_open(account) || etch_account_clock_is_imminent(account)) {
		return true;
	}
	if (session->price_is_void || now - session->priced_at_ms >= PRICE_LIFE_MS) {
		session->poll_at_ms = session->awaiting ? session->poll_at_ms : 0;
		return true;
	}

	int error = sign_next(account);

	etch_account_set_error(account, error);
	if (error == 0) {
		wake_by(wake_ms, now);
	}
	return error == -EINPROGRESS;
}

int etch_sender_upload(struct etch_account *account, struct etch_rlp_writer *message,
		       uint32_t *position, const struct etch_slot *slot)
{
	const struct etch_queue *queue = &account->config.queues[slot->queue];
	struct etch_signed_job signed_job;
	struct etch_tx tx;

	RETURN_IF_ERROR(etch_pending_load(&account->pending, &signed_job, slot));
	RETURN_IF_ERROR(build_tx(account, &tx, &signed_job, false));
	if (etch_pending_is_final(&account->pending, slot)) {
		*position = ETCH_UPLOAD_BARE;
	}
	return queue->tx_ops->upload(queue->context, message, position, &tx, &signed_job);
}
