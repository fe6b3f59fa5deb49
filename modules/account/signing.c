/* What is signed, at which nonce and price. Nothing leaves before it is in the ledger. */
#include "internal.h"

#include <errno.h>
#include <string.h>

static const struct etch_u256 no_value;

static uint64_t next_favour_ms(const struct etch_account *account)
{
	uint64_t burst_ms = (FAVOUR_BURST - 1) * (uint64_t)FAVOUR_INTERVAL_MS;

	return account->favours_ms > burst_ms ? account->favours_ms - burst_ms : 0;
}

static bool take_favour(struct etch_account *account)
{
	uint64_t now = etch_account_now(account);

	if (now < next_favour_ms(account)) {
		return false;
	}
	account->favours_ms =
		(now > account->favours_ms ? now : account->favours_ms) + FAVOUR_INTERVAL_MS;
	return true;
}

static struct etch_slot *oldest_lost(const struct etch_account *account)
{
	struct etch_slot *oldest = NULL;

	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if ((slot->flags & SLOT_LOST) && (oldest == NULL || slot->first < oldest->first)) {
			oldest = slot;
		}
	}
	return oldest;
}

/* A new job stops short of the next slot, which lies ahead only if one before it was lost. */
static uint64_t job_limit(const struct etch_account *account, enum etch_queue_id id)
{
	uint64_t limit = account->config.queues[id].log->next;

	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if (slot->queue == id && slot->first > account->ledger.unsigned_from[id] &&
		    slot->first < limit) {
			limit = slot->first;
		}
	}
	return limit;
}

static uint64_t queue_due_ms(const struct etch_account *account, enum etch_queue_id id)
{
	const struct etch_queue *queue = &account->config.queues[id];
	uint64_t first = account->ledger.unsigned_from[id];

	if (queue->ops == NULL || first >= queue->log->next) {
		return ETCH_NEVER;
	}
	return job_limit(account, id) < queue->log->next
		       ? 0
		       : queue->ops->due_ms(queue->context, first);
}

uint64_t etch_signing_due_ms(const struct etch_account *account)
{
	uint64_t due = oldest_lost(account) != NULL ? next_favour_ms(account) : ETCH_NEVER;

	for (enum etch_queue_id id = 0; id < ETCH_QUEUE_COUNT; id++) {
		uint64_t queue_due = queue_due_ms(account, id);

		due = queue_due < due ? queue_due : due;
	}
	return due;
}

bool etch_signing_has_room(const struct etch_account *account)
{
	const struct etch_progress *progress = &account->session.progress;
	uint64_t nonce = account->ledger.next_nonce;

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

int etch_signing_describe(struct etch_account *account, struct etch_tx *out,
			  struct etch_signed_job *signed_job, bool is_new)
{
	const struct etch_queue *queue = &account->config.queues[signed_job->job.queue];

	*out = (struct etch_tx){.type = signed_job->type,
				.chain_id = account->identity.terms.chain_id,
				.nonce = signed_job->nonce};
	apply_price(out, &signed_job->price);
	return queue->ops->describe(queue->context, out, &signed_job->job, is_new);
}

static int sign_into(struct etch_account *account, struct etch_slot *slot,
		     struct etch_signed_job *signed_job, struct etch_tx *tx)
{
	const struct etch_signer *signer = account->config.signer;
	uint8_t tx_hash[32];

	signed_job->type = tx->type;
	apply_price(tx, &signed_job->price);

	int error = signer->ops->sign_tx(signer->context, &signed_job->signature, tx);

	error = error != 0 ? error : etch_tx_hash(tx_hash, tx, &signed_job->signature);
	error = error != 0 ? error : etch_ledger_store(&account->ledger, slot, signed_job);
	if (error != 0) {
		return error;
	}
	slot->flags = SLOT_UNSENT;
	account->over_budget = false;
	if (account->session.uploading == slot) {
		account->session.uploading = NULL;
	}
	etch_uplink_expect_news(account);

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
	signed_job->nonce = account->ledger.next_nonce;
	signed_job->price = hints->price;
	if (hints->type == ETCH_TX_EIP155) {
		signed_job->price.tip = hints->price.fee;
	}

	int error = etch_signing_describe(account, &tx, signed_job, true);

	if (error != 0) {
		return error;
	}
	signed_job->price.gas_limit = tx.gas_limit;

	/* A fee cut to make room for a value might never be mined, so such a call is refused. */
	etch_price_cap(&signed_job->price, &account->identity.terms, &no_value);
	etch_price_shape(&signed_job->price, tx.type);
	return sign_into(account, slot, signed_job, &tx);
}

/* Works the job out afresh from what the log now holds of its entries that are not final. */
static int prepare_again(struct etch_account *account, struct etch_job *job)
{
	const struct etch_queue *queue = &account->config.queues[job->queue];
	uint64_t freed = account->ledger.settled.freed[job->queue];
	uint64_t end = job->first + job->count;

	job->first = job->first > freed ? job->first : freed;
	return queue->ops->prepare(queue->context, job, end);
}

static int move(struct etch_account *account, struct etch_slot *slot)
{
	struct etch_signed_job signed_job;
	int error = etch_ledger_load(&account->ledger, &signed_job, slot);

	if (error == 0 && slot->first < account->ledger.settled.freed[slot->queue]) {
		error = prepare_again(account, &signed_job.job);
	}
	return error != 0 ? error : sign_at_next_nonce(account, slot, &signed_job);
}

static int sign_new(struct etch_account *account, struct etch_slot *slot, enum etch_queue_id id)
{
	const struct etch_queue *queue = &account->config.queues[id];
	struct etch_signed_job signed_job = {
		.job = {.queue = id, .first = account->ledger.unsigned_from[id]}};
	int error = queue->ops->prepare(queue->context, &signed_job.job, job_limit(account, id));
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

	return etch_account_drop_call(account, &call,
				      forbidden ? ETCH_EVENT_OUTCOME : ETCH_EVENT_DAMAGED);
}

int etch_signing_next(struct etch_account *account)
{
	static const enum etch_queue_id order[] = {ETCH_QUEUE_CALLS, ETCH_QUEUE_BATCHES};
	struct etch_slot *slot = oldest_lost(account);
	uint64_t now = etch_account_now(account);
	int result = -EINPROGRESS;

	if (slot != NULL && take_favour(account)) {
		return move(account, slot);
	}
	slot = etch_ledger_free_slot(&account->ledger);

	/* A call that must wait, for the budget or for those before it, holds up no batch. */
	for (size_t i = 0; slot != NULL && i < ETCH_QUEUE_COUNT; i++) {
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

	if (!take_favour(account)) {
		return -EINPROGRESS;
	}

	int error = etch_signing_describe(account, &tx, signed_job, true);

	return error != 0 ? error : sign_into(account, slot, signed_job, &tx);
}

/* The value that limits how far a fee may rise. As at first, none cuts it to make room for gas. */
static int competing_value(struct etch_account *account, struct etch_u256 *out,
			   struct etch_signed_job *signed_job, uint64_t gas_limit)
{
	struct etch_tx tx;
	int error = etch_signing_describe(account, &tx, signed_job, false);
	bool competes =
		gas_limit <= tx.gas_limit && !etch_terms_is_sweep(&account->identity.terms, &tx);

	*out = competes ? tx.value : no_value;
	return error;
}

int etch_signing_reprice(struct etch_account *account, struct etch_slot *slot,
			 const struct etch_price *asked)
{
	struct etch_signed_job signed_job;
	struct etch_price price = *asked;
	bool relay_has_leaves = (slot->flags & (SLOT_UNSENT | SLOT_BARE)) != SLOT_UNSENT;
	int error = etch_ledger_load(&account->ledger, &signed_job, slot);

	if (error != 0) {
		return error;
	}
	etch_price_shape(&price, signed_job.type);
	if (!etch_price_covers(&signed_job.price, &price)) {
		struct etch_u256 value;

		error = competing_value(account, &value, &signed_job, price.gas_limit);
		if (error != 0) {
			return error;
		}
		/* One with too little gas never reached a node, so it need not be outbid. */
		if (etch_price_cap(&price, &account->identity.terms, &value) &&
		    price.gas_limit <= signed_job.price.gas_limit &&
		    !etch_price_replaces(&price, &signed_job.price)) {
			slot->flags |= SLOT_CAPPED;
			return 0;
		}
		signed_job.price = price;
		error = sign_again(account, slot, &signed_job);
	}
	if (error == 0) {
		slot->flags |= SLOT_UNSENT | (relay_has_leaves ? SLOT_BARE : 0);
	}
	return error;
}

int etch_signing_reseal(struct etch_account *account, struct etch_slot *slot)
{
	struct etch_signed_job signed_job;
	int error = etch_ledger_load(&account->ledger, &signed_job, slot);

	if (error != 0) {
		return error;
	}

	struct etch_job old = signed_job.job;

	error = prepare_again(account, &signed_job.job);
	if (error != 0 || memcmp(old.note, signed_job.job.note, sizeof(old.note)) == 0) {
		return error;
	}
	etch_price_cap(&signed_job.price, &account->identity.terms, &no_value);
	return sign_again(account, slot, &signed_job);
}
