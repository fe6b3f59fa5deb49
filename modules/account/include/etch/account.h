/*
 * A job is a batch of leaves, or a call. The account tracks each from due to freed (jobs.c), and
 * its sender takes the transaction that carries it to an outcome (sender_*.c). With an aggregator,
 * batches need no transaction (aggregated_*.c). Messages and time go in; messages and events come
 * out.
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
	 * Completes a job, given its first entry, that ends by @p limit. With @p take_all, a batch
	 * goes on to that limit, whatever size is usual.
	 *
	 * @retval -ECANCELED Its entries make no transaction, and are to be dropped.
	 */
	int (*prepare)(void *context, struct etch_job *job, uint64_t limit, bool take_all);
};

/** How a queue's jobs become transactions. Each gives -ECANCELED for entries that make none. */
struct etch_tx_ops {
	/**
	 * Fills in destination, value and calldata. Before signing, @p is_new is set: it may then
	 * also change the type, the gas limit and the job's note.
	 */
	int (*describe)(void *context, struct etch_tx *tx, struct etch_job *job, bool is_new);
	/** Writes the items of the message at @p position and advances that, to 0 at the end. */
	int (*upload)(void *context, struct etch_rlp_writer *message, uint32_t *position,
		      const struct etch_tx *tx, const struct etch_signed_job *signed_job);
};

/** How batches become signed commitments. */
struct etch_commitment_ops {
	void (*describe)(void *context, uint8_t out[ETCH_COMMITMENT_SIZE],
			 const struct etch_job *job);
	/**
	 * These write as many leaves as fit, and advance @p position past them, or to 0 at the end.
	 * The first ends the message that carries the commitment. The second is a whole message.
	 */
	int (*put_start)(void *context, struct etch_rlp_writer *message, uint32_t *position,
			 const struct etch_job *job);
	int (*put_more)(void *context, struct etch_rlp_writer *message, uint32_t *position,
			const struct etch_job *job);
};

struct etch_queue {
	const struct etch_queue_ops *ops; /**< NULL: the queue is not in use. */
	const struct etch_tx_ops *tx_ops;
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
	struct etch_queue queues[ETCH_QUEUE_COUNT];       /**< Only the batches' log is mounted. */
	const struct etch_commitment_ops *commitment_ops; /**< Takes the batch queue's context. */
	etch_event_handler on_event;
	void *event_context;
};

/* How far signed commitments have reached the relay, under the present policy. */
struct etch_handover {
	bool is_open; /* The relay has said where it stands. */
	uint64_t stored;
	uint32_t resume;
	uint64_t sent_below;
	uint64_t polled_below; /* What sent_below was at the last poll. */
	bool is_sending;       /* The batch that starts at this index, from this leaf on. */
	uint64_t first;
	uint32_t position;
};

/* What is known of the relay. Forgotten when the link drops. */
struct etch_session {
	bool up;
	bool answered;
	bool awaiting;    /* The last poll has had no answer. */
	bool poll_wanted; /* The relay should get a poll without waiting for the timer. */
	bool refused;
	bool has_resealed; /* In answer to the last refusal, so the relay may yet accept. */
	bool wants_refill; /* Polls ask for a signed time. */
	enum etch_state polled_state; /* In the last poll. */
	uint32_t polled_version;
	bool price_is_void; /* Until the next answer. */
	struct etch_handover handover;
	struct etch_progress progress;
	uint64_t priced_at_ms;
	uint64_t poll_at_ms;
	uint32_t backoff_ms;
	struct etch_slot *uploading;
	uint32_t position;
};

struct etch_sender {
	uint64_t refilled_ms; /* When the allowance for signing again is whole once more. */
	bool over_budget; /* Outlasts the error, so that each retry does not change the state. */
};

/* A request for the relay's clock, so that the next batch can end in a fresh clock leaf. */
enum etch_clock_request {
	ETCH_CLOCK_REQUEST_NONE,
	ETCH_CLOCK_REQUEST_UNSENT,
	ETCH_CLOCK_REQUEST_SENT,
	ETCH_CLOCK_REQUEST_REPEATED, /* Batches wait for it no longer. */
};

/** Its members are private. */
struct etch_account {
	struct etch_account_config config;
	struct etch_pending pending;
	struct etch_identity identity;
	int identity_error;
	struct etch_session session;
	struct etch_sender sender;
	uint32_t reply_ms;     /* How long the link may take to bring a reply. */
	uint32_t reply_age_ms; /* How long the message being received took to cross it. */
	uint32_t tag;
	enum etch_state reported;
	int error; /* The errno that stopped the last attempt, until retry_at_ms. */
	uint64_t retry_at_ms;
	uint64_t ticked_at_ms;
	uint64_t polled_at_ms;
	enum etch_clock_request clock_request;
	bool wants_clock;
	bool polled_for_clock;
	bool stream_ended;
	bool is_loaded; /* If not, it has only a summary of the pending table, and no calls. */
};

/** Reads the pending table, and starts a stream if all storage is blank. */
int etch_account_open(struct etch_account *account, const struct etch_account_config *config);

/**
 * Opens from the summary that etch_account_suspend() left, which is enough to record. After any
 * error, use etch_account_open().
 */
int etch_account_resume(struct etch_account *account, const struct etch_account_config *config);

/** Reads what etch_account_resume() left out. Call it before anything that concerns a call. */
int etch_account_load(struct etch_account *account);

/** Signs what is due and needs no link, and leaves a summary. */
int etch_account_suspend(struct etch_account *account);

/** Makes the key and sets its first policy. Returns the signer's error, or -EIO. */
int etch_account_provision(struct etch_account *account, const uint8_t *policy, size_t size);

/** NULL until the signer is provisioned and answers. */
const struct etch_identity *etch_account_identity(const struct etch_account *account);

enum etch_state etch_account_state(const struct etch_account *account);

/** Fills in the state, the final readings, the next nonce, and what is pending or blocked. */
void etch_account_status(const struct etch_account *account, struct etch_status *out);

/** How the call with this id ended. etch.h lists the errors, for etch_outcome(). */
int etch_account_outcome(const struct etch_account *account, enum etch_outcome *out, uint64_t id);

const struct etch_signer *etch_account_signer(const struct etch_account *account);
uint64_t etch_account_first_unsigned(const struct etch_account *account, enum etch_queue_id id);

/** Says that the log has its last leaf. The account is retired once that is final. */
void etch_account_end_stream(struct etch_account *account);

/** Whether the account is retired, has no call left, and would sign @p nonce next. */
bool etch_account_may_sweep(const struct etch_account *account, uint64_t nonce);

/** Signs no transaction until a poll's answer has brought fresh fees. */
void etch_account_void_price(struct etch_account *account);

/** When the queue's next job is due, or ETCH_NEVER. */
uint64_t etch_account_due_ms(const struct etch_account *account, enum etch_queue_id id);

/** Whether the stream began when the signer had a key already. */
bool etch_account_key_is_older(const struct etch_account *account);

/** As last saved. */
const struct etch_refusals *etch_account_refusals(const struct etch_account *account);
void etch_account_save_refusals(struct etch_account *account, const struct etch_refusals *refusals);

const struct etch_saved_clock *etch_account_saved_clock(const struct etch_account *account);
void etch_account_save_clock(struct etch_account *account, const struct etch_saved_clock *clock);

/** Asks for a signed time on this link, if the budget matters. Over budget, it always asks. */
void etch_account_request_refill(struct etch_account *account);
void etch_account_refill(struct etch_account *account, const struct etch_signed_time *time);

/** Polls for the clock as soon as there is a link. New batches wait for one answer or time-out. */
void etch_account_request_clock(struct etch_account *account);
bool etch_account_awaits_clock(const struct etch_account *account);

/** Returns whether @p time answers the last poll's request, which then ends. */
bool etch_account_accept_time(struct etch_account *account, const struct etch_relay_time *time);

uint64_t etch_account_now(const struct etch_account *account);
void etch_account_emit(const struct etch_account *account, const struct etch_event *event);

void etch_account_set_link(struct etch_account *account, bool up);

/** Acts on progress, final, resign, refused and policy. */
void etch_account_receive(struct etch_account *account, const struct etch_downlink *message);

/** Signs at most once. Returns the size of a message to send, or 0 and when to call again. */
size_t etch_account_step(struct etch_account *account, uint8_t message[ETCH_MESSAGE_MAX],
			 uint64_t *wake_ms, bool wants_clock);

#endif
