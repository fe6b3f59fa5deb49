/* What the account's files share. */
#ifndef ETCH_ACCOUNT_INTERNAL_H
#define ETCH_ACCOUNT_INTERNAL_H

#include <etch/account.h>
#include <etch/error.h>

#include <errno.h>
#include <string.h>

/* The wait before a poll starts at the least and doubles while nothing changes. */
#define BACKOFF_MIN_MS        3000
#define BACKOFF_MAX_MS        60000
#define BACKOFF_STORED_MIN_MS 30000
#define BACKOFF_STORED_MAX_MS 300000

#define PRICE_LIFE_MS    60000
#define FAULT_RETRY_MS   5000
#define BUDGET_RETRY_MS  60000
#define TICK_INTERVAL_MS 1000

/* Signing a job again wears flash, so the relay gets a burst of it, then one each interval. */
#define RESIGN_BURST       16
#define RESIGN_INTERVAL_MS 60000

enum slot_flag {
	SLOT_UNSENT = 1 << 0,
	SLOT_BARE = 1 << 1,   /* With UNSENT: the relay has the leaves already. */
	SLOT_RECENT = 1 << 2, /* Sent after the last poll, whose answer so cannot speak of it. */
	SLOT_STORED = 1 << 3,
	SLOT_INCLUDED = 1 << 4,
	SLOT_NONCE_LOST = 1 << 5, /* A batch whose nonce is finally used up without its event. */
	SLOT_CAPPED = 1 << 6,     /* The relay asked for more than the policy allows. */
};

static inline void wake_by(uint64_t *wake_ms, uint64_t time_ms)
{
	*wake_ms = time_ms < *wake_ms ? time_ms : *wake_ms;
}

/* Whether no transaction that may yet be mined carries the slot's batch. */
static inline bool lacks_nonce(const struct etch_slot *slot)
{
	return slot->nonce == ETCH_NO_NONCE || (slot->flags & SLOT_NONCE_LOST);
}

static inline bool has_aggregator(const struct etch_account *account)
{
	return etch_terms_has_aggregator(&account->identity.terms);
}

/* account.c */
/* The end of opening, once the pending table and the identity are known. */
int etch_account_start(struct etch_account *account);
/* If not, neither its balance, the budget nor the fees matter to it. */
bool etch_account_needs_transactions(const struct etch_account *account);
void etch_account_load_identity(struct etch_account *account);
/* Stops signing until a retry. Ignores 0, and -EINPROGRESS: something else must end first. */
void etch_account_set_error(struct etch_account *account, int error);
/* Whether a new batch should wait, as a clock leaf is about to be added to it. */
bool etch_account_clock_is_imminent(const struct etch_account *account);
void etch_account_report_state(struct etch_account *account);

/* sleep.c */
/* Returns whether the next poll is to ask for a signed time. */
bool etch_account_challenge(struct etch_account *account, uint8_t out[ETCH_TIME_CHALLENGE_SIZE]);

/* blocked.c */
/* As in struct etch_status. */
int etch_account_blocked(const struct etch_account *account);

/* jobs.c */
int etch_jobs_open(struct etch_account *account);
struct etch_event etch_job_event(enum etch_event_type type, const struct etch_slot *slot);
int etch_jobs_prepare_next(struct etch_account *account, struct etch_job *out,
			   enum etch_queue_id id, bool take_all);
/* Works the job out afresh from what the log now holds of its entries that are not final. */
int etch_jobs_prepare_again(struct etch_account *account, struct etch_job *job);
/* Sets or clears a flag, and emits an event of this type if that sets it anew. */
void etch_jobs_mark(struct etch_account *account, struct etch_slot *slot, enum slot_flag flag,
		    enum etch_event_type type, bool holds);
bool etch_jobs_all_stored(const struct etch_account *account);
/* Writes the checkpoint, then frees the slots and the entries that it makes final. */
int etch_jobs_free(struct etch_account *account, struct etch_checkpoint *checkpoint);
int etch_jobs_release_logs(struct etch_account *account);
int etch_jobs_drop_call(struct etch_account *account, const struct etch_slot *call,
			enum etch_event_type why);

/* outcomes.c */
#define OUTCOME_UNKNOWN 0U
/* Frees the calls' entries below @p end. The outcome is an etch_outcome, or OUTCOME_UNKNOWN. */
void etch_outcomes_add(struct etch_checkpoint *checkpoint, uint64_t end, unsigned int outcome);

/* sender_sign.c */
uint64_t etch_sender_due_ms(const struct etch_account *account);
/* Whether the next job would have a slot. */
bool etch_sender_has_slot(const struct etch_account *account);
/* Signs at most one job. Returns whether one is due that has to wait for the relay. */
bool etch_sender_sign_due(struct etch_account *account, uint64_t now, uint64_t *wake_ms);
int etch_sender_reprice(struct etch_account *account, struct etch_slot *slot,
			const struct etch_price *asked);
int etch_sender_reseal(struct etch_account *account, struct etch_slot *slot);
int etch_sender_upload(struct etch_account *account, struct etch_rlp_writer *message,
		       uint32_t *position, const struct etch_slot *slot);

/* sender_follow.c */
/* How many jobs have a transaction that may yet be mined. */
size_t etch_sender_in_flight(const struct etch_pending *pending);
uint64_t etch_sender_oldest_nonce(const struct etch_pending *pending);
bool etch_sender_is_capped(const struct etch_account *account);
void etch_sender_on_progress(struct etch_account *account, const struct etch_progress *progress);
void etch_sender_resend(struct etch_account *account, bool advanced);
/* Marks batches that lost their nonce, and moves @p checkpoint past calls that have ended. */
void etch_sender_on_outcomes(struct etch_account *account, struct etch_checkpoint *checkpoint,
			     const struct etch_final *final);
int etch_sender_on_resign(struct etch_account *account, uint64_t nonce,
			  const struct etch_price *price);

/* aggregated_sign.c. With no aggregator, these do nothing. */
bool etch_aggregated_is_due(const struct etch_account *account);
/* Signs at most one batch, and returns whether it tried to. */
bool etch_aggregated_sign_due(struct etch_account *account, uint64_t *wake_ms);
/* Signs the batch again if flash now gives it another root. */
int etch_aggregated_reseal(struct etch_account *account, struct etch_slot *slot);

/* aggregated_upload.c. Nor do these. */
/* The batch that starts at this index, unless the relay holds it. */
struct etch_slot *etch_aggregated_unstored_at(const struct etch_account *account, uint64_t first);
bool etch_aggregated_all_stored(const struct etch_account *account);
void etch_aggregated_send(struct etch_account *account, const struct etch_slot *slot,
			  uint32_t position);
/* Returns whether the relay holds more than was known. */
bool etch_aggregated_on_progress(struct etch_account *account, const struct etch_progress *progress,
				 bool is_answer);
int etch_aggregated_upload(struct etch_account *account, struct etch_rlp_writer *message);

/* price.c */
bool etch_price_covers(const struct etch_price *price, const struct etch_price *asked);
bool etch_price_replaces(const struct etch_price *price, const struct etch_price *old);
void etch_price_shape(struct etch_price *price, enum etch_tx_type type);
/* Returns whether it had to lower the price. @p value is what else the budget must cover. */
bool etch_price_cap(struct etch_price *price, const struct etch_terms *terms,
		    const struct etch_u256 *value);

/* uplink.c */
void etch_uplink_schedule_poll(struct etch_account *account);
void etch_uplink_reset_backoff(struct etch_account *account);
/* Whether no poll is unanswered, the relay holds every signed job, and none is due. */
bool etch_uplink_is_idle(const struct etch_account *account);
int etch_uplink_upload(struct etch_account *account, struct etch_rlp_writer *message);
void etch_uplink_poll(struct etch_account *account, struct etch_rlp_writer *message);

#endif
