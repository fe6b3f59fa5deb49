#include "rig.h"

#include "etch_test.h"

#include <errno.h>

const uint8_t rig_relay_key[32] = {[31] = 2};
const uint8_t rig_owner_key[32] = {[31] = 3};

struct rig rig;

static void on_event(void *context, const struct etch_event *event)
{
	(void)context;
	rig.event_counts[event->type]++;
	rig.last_events[event->type] = *event;
}

/* The vault's own writes are atomic, so a cut leaves the old item or the new. */
static int set_in_vault(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	struct test_vault *vault = context;

	if (rig.power.off) {
		return -EIO;
	}
	if (power_fails(&rig.power)) {
		vault->cut_at = vault->writes + 1;
		vault->cut_write_lands = test_random(&rig.power.random) % 2 == 0;
	}
	return rig.powered_set(context, item, bytes, size);
}

void rig_init(uint8_t write_size, uint64_t seed)
{
	memset(&rig, 0, sizeof(rig));
	rig.power.random = seed;
	ram_flash_init(&rig.readings, rig.reading_bytes, RIG_SECTOR_SIZE, RIG_READING_SECTORS,
		       write_size, &rig.power);
	ram_flash_init(&rig.pending, rig.pending_bytes, RIG_SECTOR_SIZE, RIG_PENDING_SECTORS,
		       write_size, &rig.power);
	ram_flash_init(&rig.calls, rig.call_bytes, RIG_SECTOR_SIZE, RIG_CALL_SECTORS, write_size,
		       &rig.power);
	test_signer_init(&rig.signer, seed);
	rig.powered_set = rig.signer.vault.vault.set;
	rig.signer.vault.vault.set = set_in_vault;
	test_policy_init(&rig.policy);
	memset(rig.policy.terms.notary, 0xc0, ETCH_ADDRESS_SIZE);
	test_address_of(rig.policy.terms.relay, rig_relay_key);
	test_address_of(rig.policy.terms.owner, rig_owner_key);
	rig.config = (struct etch_notary_config){.signer = &rig.signer.signer,
						 .hasher = &etch_hasher_sha256,
						 .clock = &rig.signer.clock.clock,
						 .entropy = &rig.signer.entropy.entropy,
						 .readings = &rig.readings.storage,
						 .pending = &rig.pending.storage,
						 .calls = &rig.calls.storage,
						 .slots = rig.slots,
						 .slot_count = RIG_SLOTS,
						 .batch_size = RIG_BATCH_SIZE,
						 .batch_age_ms = RIG_AGE_MS,
						 .window = RIG_WINDOW,
						 .on_event = on_event};
}

int rig_boot(void)
{
	rig.power.off = false;
	test_signer_restart(&rig.signer);

	int error = etch_notary_open(&rig.notary, &rig.config);

	if (error == 0) {
		etch_notary_set_link(&rig.notary, true);
	}
	return error;
}

int rig_wake(void)
{
	rig.power.off = false;
	test_signer_restart(&rig.signer);
	return etch_notary_resume(&rig.notary, &rig.config);
}

int rig_provision(void)
{
	uint8_t policy[ETCH_POLICY_SIZE_MAX];

	return etch_notary_provision(&rig.notary, policy, test_policy_encode(policy, &rig.policy));
}

void rig_start(void)
{
	rig_init(8, 1);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
}

static size_t step_notary(void *notary, uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms)
{
	return etch_notary_step(notary, message, wake_ms);
}

static void give_notary(void *notary, const uint8_t *message, size_t size)
{
	etch_notary_receive(notary, message, size);
}

void rig_open_packetizer(struct etch_packetizer *packetizer,
			 const struct etch_link_profile *profile)
{
	const struct etch_endpoint endpoint = {step_notary, give_notary, &rig.notary};

	CHECK_OK(etch_packetizer_open(packetizer, &rig.notary.account, &endpoint));
	etch_packetizer_set_link(packetizer, profile);
}

static void make_reading(uint8_t out[RIG_READING_SIZE], uint8_t serial)
{
	uint64_t random = serial;

	test_random_bytes(&random, out, RIG_READING_SIZE);
	out[0] = serial;
}

int rig_record(uint8_t serial)
{
	uint8_t reading[RIG_READING_SIZE];

	make_reading(reading, serial);
	return etch_notary_record(&rig.notary, NULL, reading, sizeof(reading));
}

void rig_record_many(uint8_t first_serial, uint8_t count)
{
	for (uint8_t i = 0; i < count; i++) {
		CHECK_OK(rig_record(first_serial + i));
	}
}

struct etch_status rig_status(void)
{
	struct etch_status status;

	etch_notary_status(&rig.notary, &status);
	return status;
}

uint8_t *rig_find_reading(uint8_t serial)
{
	uint8_t reading[RIG_READING_SIZE];

	make_reading(reading, serial);
	for (size_t i = 0; i + sizeof(reading) <= sizeof(rig.reading_bytes); i++) {
		if (memcmp(&rig.reading_bytes[i], reading, sizeof(reading)) == 0) {
			return &rig.reading_bytes[i];
		}
	}
	return NULL;
}
