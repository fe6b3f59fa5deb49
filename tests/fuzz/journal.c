/* Flash with any damage, and records with good checksums round any content. */
#include "fuzzer.h"
#include "../../modules/journal/record.h"
#include "etch_test.h"
#include "model_relay.h"

#define EDIT_HEADER_SIZE 9

static struct rig prepared;

static void prepare(void)
{
	static const uint8_t deployments[] = {0xc2, 0x80, 0x80};
	struct etch_call call = {.deploys = true,
				 .data = {.size = 300, .bytes = rig.reading_bytes}};

	rig_init(4, 1);
	rig.policy.calls = (struct etch_span){deployments, sizeof(deployments)};
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	rig_record_many(0, 20);
	relay_serve(0);
	relay.mines = false;
	CHECK_OK(etch_notary_send(&rig.notary, NULL, &call));
	rig_record_many(20, 10);
	relay_serve(0);
	relay.closes_rounds = false;
	relay_switch_to(0xa1);
	rig_record_many(30, 4);
	relay_serve(0);
	CHECK_OK(etch_notary_set_time(&rig.notary, relay.epoch_ms, ETCH_TIME_APPLICATION));
	CHECK_OK(etch_notary_suspend(&rig.notary));
	prepared = rig;
}

/* An edit is: area and manner, offset (2), size, record type, key (4), then the bytes. */
static size_t edit(const uint8_t *data, size_t size)
{
	struct ram_flash *areas[] = {&rig.readings, &rig.pending, &rig.calls};
	struct ram_flash *flash = areas[data[0] % 3];
	uint32_t limit = flash->storage.sector_size * flash->storage.sector_count - 272;
	uint32_t offset = (uint32_t)(data[1] << 8 | data[2]) % limit;
	struct record record = {data[4], get_le32(&data[5]), data[3]};

	if (record.size > size - EDIT_HEADER_SIZE) {
		return size;
	}
	if (data[0] & 0x80) {
		memcpy(&flash->bytes[offset], &data[EDIT_HEADER_SIZE], record.size);
	} else {
		offset &= ~3U;
		memset(&flash->bytes[offset], 0xff, etch_record_span(&flash->storage, record.size));
		CHECK_OK(etch_record_write(&flash->storage, offset, &record,
					   &data[EDIT_HEADER_SIZE]));
	}
	return EDIT_HEADER_SIZE + record.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t message[ETCH_MESSAGE_MAX];
	uint64_t wake_ms;

	if (prepared.config.signer == NULL) {
		prepare();
	}
	rig = prepared;
	for (size_t done = 0; size - done >= EDIT_HEADER_SIZE;) {
		done += edit(&data[done], size - done);
	}
	if ((size % 2 == 0 ? rig_boot() : rig_wake()) != 0) {
		return 0;
	}
	(void)etch_notary_set_time(&rig.notary, relay.epoch_ms + 60000, ETCH_TIME_APPLICATION);
	(void)rig_record(98);
	etch_notary_set_link(&rig.notary, true);
	rig.notary.account.tag = 0;
	(void)rig_record(99);
	for (uint8_t tag = 1; tag < 4; tag++) {
		/* Progress: nothing stored, six nonces included, a price, and no index stored. */
		uint8_t progress[] = {
			0xcc, ETCH_MESSAGE_PROGRESS, tag, 0x80, 0x80, 6, 0x80, 2, 1, 1, 1, 0x80,
			0x80};

		for (int step = 0; step < 8; step++) {
			etch_notary_step(&rig.notary, message, &wake_ms);
		}
		etch_notary_receive(&rig.notary, progress, sizeof(progress));
		rig.signer.clock.now_ms += 40000;
	}
	return 0;
}
