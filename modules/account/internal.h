/* What the account's files share. */
#ifndef ETCH_ACCOUNT_INTERNAL_H
#define ETCH_ACCOUNT_INTERNAL_H

#include <etch/account.h>

/* The wait before a poll starts at the least and doubles while nothing changes. */
#define PATIENCE_MIN_MS        3000
#define PATIENCE_MAX_MS        60000
#define PATIENCE_STORED_MIN_MS 30000
#define PATIENCE_STORED_MAX_MS 300000

#define PRICE_LIFE_MS    60000
#define FAULT_RETRY_MS   5000
#define BUDGET_RETRY_MS  60000
#define TICK_INTERVAL_MS 1000

/* Signing a job again wears flash, so the relay gets a burst of it, then one each interval. */
#define FAVOUR_BURST       16
#define FAVOUR_INTERVAL_MS 60000

enum slot_flag {
	SLOT_UNSENT = 1 << 0,
	SLOT_BARE = 1 << 1,   /* With UNSENT: the relay has the leaves already. */
	SLOT_RECENT = 1 << 2, /* Sent after the last poll, whose answer so cannot speak of it. */
	SLOT_STORED = 1 << 3,
	SLOT_INCLUDED = 1 << 4,
	SLOT_LOST = 1 << 5,   /* A batch whose nonce is finally used up without its event. */
	SLOT_CAPPED = 1 << 6, /* The relay asked for more than the policy allows. */
};

/* account.c */
void etch_account_load_identity(struct etch_account *account);
void etch_account_stumble(struct etch_account *account, int error);
void etch_account_report_state(struct etch_account *account);
struct etch_event etch_job_event(enum etch_event_type type, const struct etch_slot *slot);
int etch_account_settle(struct etch_account *account, struct etch_settlement *settled);
int etch_account_drop_call(struct etch_account *account, const struct etch_slot *call,
			   enum etch_event_type why);

/* signing.c */
uint64_t etch_signing_due_ms(const struct etch_account *account);
bool etch_signing_has_room(const struct etch_account *account);
int etch_signing_describe(struct etch_account *account, struct etch_tx *out,
			  struct etch_signed_job *signed_job, bool is_new);
int etch_signing_next(struct etch_account *account);
int etch_signing_reprice(struct etch_account *account, struct etch_slot *slot,
			 const struct etch_price *asked);
int etch_signing_reseal(struct etch_account *account, struct etch_slot *slot);

/* price.c */
bool etch_price_covers(const struct etch_price *price, const struct etch_price *asked);
bool etch_price_replaces(const struct etch_price *price, const struct etch_price *old);
void etch_price_shape(struct etch_price *price, enum etch_tx_type type);
/* Returns whether it had to lower the price. @p value is what else the budget must cover. */
bool etch_price_cap(struct etch_price *price, const struct etch_terms *terms,
		    const struct etch_u256 *value);

/* uplink.c */
void etch_uplink_expect_news(struct etch_account *account);
void etch_uplink_poll_now(struct etch_account *account);
bool etch_uplink_all_stored(const struct etch_account *account);
int etch_uplink_upload(struct etch_account *account, struct etch_rlp_writer *message);
void etch_uplink_poll(struct etch_account *account, struct etch_rlp_writer *message);

#endif
