/*
 * One 32-byte reading's share of a batch of 256, through the notary and the signer with its
 * policy. The meter stops while the flash driver runs.
 */
#include "etch_test.h"
#include "meter.h"
#include "model_relay.h"

#define BATCH_SIZE   256
#define READING_SIZE 32
#define SECTOR_SIZE  4096
#define SECTORS      16

static struct meter meter;
static struct etch_storage driver;

static int unmetered_read(void *context, uint8_t *out, uint32_t offset, size_t size)
{
	meter_stop(&meter);

	int error = driver.read(context, out, offset, size);

	meter_start(&meter);
	return error;
}

static int unmetered_write(void *context, uint32_t offset, const uint8_t *bytes, size_t size)
{
	meter_stop(&meter);

	int error = driver.write(context, offset, bytes, size);

	meter_start(&meter);
	return error;
}

static int unmetered_erase(void *context, uint32_t offset, uint32_t size)
{
	meter_stop(&meter);

	int error = driver.erase(context, offset, size);

	meter_start(&meter);
	return error;
}

static void unmeter(struct etch_storage *storage)
{
	driver = *storage;
	storage->read = unmetered_read;
	storage->write = unmetered_write;
	storage->erase = unmetered_erase;
}

/* Leaves a device that knows its nonce and fees, with its boot and clock notes final. */
static void start_device(void)
{
	static uint8_t journal[SECTORS * SECTOR_SIZE];

	rig_init(8, 1);
	ram_flash_init(&rig.readings, journal, SECTOR_SIZE, SECTORS, 8, &rig.power);
	unmeter(&rig.readings.storage);
	unmeter(&rig.pending.storage);
	rig.config.batch_size = BATCH_SIZE;
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	relay_serve(1000);
	CHECK_OK(rig_record(0));
	etch_notary_flush(&rig.notary);
	relay_serve(1000);
	CHECK_EQUAL(rig_status().final, 1);
}

TEST(bench, reading)
{
	static uint8_t readings[BATCH_SIZE][READING_SIZE];
	static uint8_t message[ETCH_MESSAGE_MAX];
	uint64_t random = 1;
	uint64_t wake_ms;

	start_device();
	test_random_bytes(&random, (uint8_t *)readings, sizeof(readings));
	meter = (struct meter){0};
	meter_start(&meter);
	for (size_t i = 0; i < BATCH_SIZE; i++) {
		CHECK_OK(etch_notary_record(&rig.notary, NULL, readings[i], READING_SIZE));
	}

	/* This seals, signs, and writes the message that carries the transaction. */
	size_t sent = etch_notary_step(&rig.notary, message, &wake_ms);

	meter_stop(&meter);
	CHECK(sent > ETCH_MESSAGE_MAX / 2);
	CHECK_EQUAL(rig_status().pending, 1);
	meter_report(&meter, "reading", BATCH_SIZE);

	meter_start(&meter);
	for (size_t size = sent; size > 0; sent += size) {
		size = etch_notary_step(&rig.notary, message, &wake_ms);
	}
	meter_stop(&meter);
	CHECK(sent > sizeof(readings));
	meter_report(&meter, "reading-uploaded", BATCH_SIZE);
}
