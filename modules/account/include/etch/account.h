/*
 * Takes each job of its queues to a final transaction: picks the nonce, signs, uploads, signs
 * again for more, and frees. Messages and time go in; messages and events come out.
 */
#ifndef ETCH_ACCOUNT_H
#define ETCH_ACCOUNT_H

#include <etch/protocol.h>
#include <etch/signer.h>

#define ETCH_NEVER UINT64_MAX

/** An upload's position when the transaction is wanted without what goes with it. */
#define ETCH_UPLOAD_BARE UINT32_MAX

/** A source of jobs. Operations return 0 or a negative errno. */
struct etch_queue_ops {
	/** When the job that starts at entry @p first is due, or ETCH_NEVER. */
	uint64_t (*due_ms)(void *context, uint64_t first);
	/**
	 * Completes a job, given its first entry, that ends by @p limit.
	 *
	 * @retval -ECANCELED Its entries make no transaction, and are to be dropped.
	 */
	int (*prepare)(void *context, struct etch_job *job, uint64_t limit);
	/**
	 * Fills in destination, value and calldata. Before signing, @p is_new is set: it may then
	 * also change the type, the gas limit and the job's note.
	 *
	 * @retval -ECANCELED As above.
	 */
	int (*describe)(void *context, struct etch_tx *tx, struct etch_job *job, bool is_new);
	/**
	 * Writes the items of the message at @p position and advances that, to 0 after the last.
	 *
	 * @retval -ECANCELED As above.
	 */
	int (*upload)(void *context, struct etch_rlp_writer *message, uint32_t *position,
		      const struct etch_tx *tx, const struct etch_signed_job *signed_job);
};

struct etch_queue {
	const struct etch_queue_ops *ops; /**< NULL: the queue is not in use. */
	void *context;
	struct etch_log *log;
};

struct etch_account_config {
	const struct etch_signer *signer;
	const struct etch_clock *clock;
	const struct etch_entropy *entropy;
	const struct etch_storage *pending;
	struct etch_slot *slots;
	uint16_t slot_count;
	uint8_t window;
	struct etch_queue queues[ETCH_QUEUE_COUNT]; /**< Their logs are mounted. */
	etch_event_handler on_event;
	void *event_context;
};

/* What is known of the relay. Forgotten when the link drops. */
struct etch_session {
	bool up;
	bool answered;
	bool awaiting; /* The last poll has had no answer. */
	bool has_news; /* The relay should get a poll without waiting for the timer. */
	bool refused;
	enum etch_state told; /* In the last poll. */
	struct etch_progress progress;
	uint64_t priced_at_ms;
	uint64_t poll_at_ms;
	uint32_t patience_ms;
	struct etch_slot *uploading;
	uint32_t position;
};

/** Its members are private. */
struct etch_account {
	struct etch_account_config config;
	struct etch_ledger ledger;
	struct etch_identity identity;
	int identity_error;
	struct etch_session session;
	uint32_t tag;
	enum etch_state reported;
	int obstacle; /* The errno that stopped the last attempt, until retry_at_ms. */
	uint64_t retry_at_ms;
	uint64_t favours_ms; /* When the allowance for signing again is whole once more. */
	uint64_t ticked_at_ms;
	bool over_budget; /* Outlasts the obstacle, so that each retry does not change the state. */
	bool wants_clock;
	bool stream_ended;
};

/** Starts a stream if all storage is blank. Fails as etch_ledger_open() does. */
int etch_account_open(struct etch_account *account, const struct etch_account_config *config);

/** Fails as the signer's provision does. */
int etch_account_provision(struct etch_account *account, const uint8_t *policy, size_t size);

/** NULL until the signer is provisioned and answers. */
const struct etch_identity *etch_account_identity(const struct etch_account *account);

enum etch_state etch_account_state(const struct etch_account *account);

/** Whether the relay has answered on this link, and holds all that is due. */
bool etch_account_is_settled(const struct etch_account *account);

uint64_t etch_account_now(const struct etch_account *account);
void etch_account_emit(const struct etch_account *account, const struct etch_event *event);

void etch_account_set_link(struct etch_account *account, bool up);

/** Acts on progress, final, resign, refused and policy. */
void etch_account_receive(struct etch_account *account, const struct etch_downlink *message);

/** As etch_notary_step(). */
size_t etch_account_step(struct etch_account *account, uint8_t message[ETCH_MESSAGE_MAX],
			 uint64_t *wake_ms);

#endif
