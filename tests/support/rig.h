/* A whole device in RAM: the real notary and signer, on flash whose power can be cut. */
#ifndef RIG_H
#define RIG_H

#include "ram_flash.h"
#include "signer_doubles.h"

#include <etch/notary.h>
#include <etch/packetizer.h>

#define RIG_SECTOR_SIZE     1024
#define RIG_READING_SECTORS 6
#define RIG_PENDING_SECTORS 8
#define RIG_CALL_SECTORS    4
#define RIG_SLOTS           6
#define RIG_BATCH_SIZE      4
#define RIG_WINDOW          3
#define RIG_AGE_MS          600000
#define RIG_READING_SIZE    40

extern const uint8_t rig_relay_key[32];
extern const uint8_t rig_owner_key[32];

struct rig {
	struct etch_notary notary;
	/** Change this, or the policy, between rig_init() and the calls that use it. */
	struct etch_notary_config config;
	struct etch_policy policy;
	struct test_signer signer;
	struct power power;
	int (*powered_set)(void *context, uint8_t item, const uint8_t *bytes, size_t size);
	struct ram_flash readings;
	struct ram_flash pending;
	struct ram_flash calls;
	struct etch_slot slots[RIG_SLOTS];
	uint32_t event_counts[ETCH_EVENT_POLICY + 1];
	struct etch_event last_events[ETCH_EVENT_POLICY + 1];
	uint8_t reading_bytes[RIG_READING_SECTORS * RIG_SECTOR_SIZE];
	uint8_t pending_bytes[RIG_PENDING_SECTORS * RIG_SECTOR_SIZE];
	uint8_t call_bytes[RIG_CALL_SECTORS * RIG_SECTOR_SIZE];
};

/** The one rig: small boards have no room for two. */
extern struct rig rig;

/** Blank flash and no key. Nothing is open yet. */
void rig_init(uint8_t write_size, uint64_t seed);

/** Restores power, opens the notary, and brings the link up. */
int rig_boot(void);
int rig_provision(void);

/** Loses RAM, and resumes with the link down. */
int rig_wake(void);

/** A blank rig, booted and provisioned. */
void rig_start(void);

/** Puts @p packetizer in front of the open notary, with the link up. */
void rig_open_packetizer(struct etch_packetizer *packetizer,
			 const struct etch_link_profile *profile);

/** Records RIG_READING_SIZE bytes that start with @p serial. */
int rig_record(uint8_t serial);
void rig_record_many(uint8_t first_serial, uint8_t count);

struct etch_status rig_status(void);

/** The flash that holds the reading with this serial. */
uint8_t *rig_find_reading(uint8_t serial);

#endif
