#include "etch_test.h"
#include "ram_flash.h"

#include <etch/flash_vault.h>
#include <etch/guard.h>

#include <errno.h>

#define SECTOR_SIZE 1024
#define ITEMS       5

/* The claim, the origin, the budget, the account and the key, each at its largest. */
static const uint8_t items[ITEMS] = {0, 1, 2, 3, ETCH_VAULT_BACKEND_ITEM};
static const size_t sizes[ITEMS] = {24, 2, sizeof(((struct etch_budget *)0)->record),
				    ETCH_VAULT_ITEM_MAX, 33};

static uint8_t cells[ETCH_FLASH_VAULT_SIZE_MIN];
static struct power power;
static struct ram_flash flash;
static struct etch_flash_vault state;
static struct etch_vault vault;

struct value {
	int size;
	uint8_t bytes[ETCH_VAULT_ITEM_MAX];
};

static void start(uint8_t write_size)
{
	power = (struct power){.random = write_size};
	ram_flash_init(&flash, cells, SECTOR_SIZE, sizeof(cells) / SECTOR_SIZE, write_size, &power);
}

static int restart(void)
{
	memset(&state, 0x55, sizeof(state));
	return etch_flash_vault_open(&state, &vault, &flash.storage);
}

static bool holds(uint8_t item, const struct value *value)
{
	uint8_t bytes[ETCH_VAULT_ITEM_MAX];
	int size = vault.get(vault.context, bytes, sizeof(bytes), item);

	return size == value->size && (size < 0 || memcmp(bytes, value->bytes, (size_t)size) == 0);
}

static void write_through_cuts(uint8_t write_size)
{
	struct value kept[ITEMS];
	struct value next;
	uint64_t random = 1;

	start(write_size);
	CHECK_OK(restart());
	for (size_t i = 0; i < ITEMS; i++) {
		kept[i].size = -ENOENT;
	}
	for (int step = 0; step < 400; step++) {
		size_t which = test_random(&random) % ITEMS;

		next.size =
			(int)(step % 2 ? sizes[which] : 1 + test_random(&random) % sizes[which]);
		test_random_bytes(&random, next.bytes, (size_t)next.size);
		power.cut_in = (uint32_t)(test_random(&random) % 40);

		int error = vault.set(vault.context, items[which], next.bytes, (size_t)next.size);

		CHECK(error == 0 || power.off);
		power.off = false;
		power.cut_in = 0;
		CHECK_OK(step % 3 == 0 ? restart() : 0);
		if (error == 0 || holds(items[which], &next)) {
			kept[which] = next;
		}
		for (size_t i = 0; i < ITEMS; i++) {
			CHECK(holds(items[i], &kept[i]));
		}
	}
	CHECK(state.table.generation > 10);
	CHECK_EQUAL(flash.misuses, 0);
}

TEST_SUITE(flash_vault);

TEST(flash_vault, a_power_cut_leaves_the_old_value_or_the_new)
{
	write_through_cuts(4);
	write_through_cuts(ETCH_WRITE_SIZE_MAX);
}

TEST(flash_vault, opens_after_a_cut_while_it_was_formatted)
{
	for (uint32_t trial = 0; trial < 24; trial++) {
		start(8);
		power = (struct power){.cut_in = 1 + trial % 3, .random = trial + 1};
		CHECK_EQUAL(restart(), -EIO);
		power.off = false;
		CHECK_OK(restart());
	}
}

TEST(flash_vault, leaves_other_data_alone)
{
	start(8);
	cells[SECTOR_SIZE - 1] = 1;
	CHECK_EQUAL(restart(), -ENOTEMPTY);
	CHECK_EQUAL(flash.writes + flash.erases, 0);
}

TEST(flash_vault, one_damaged_copy_loses_nothing_and_two_are_reported)
{
	struct value policy = {.size = ETCH_VAULT_ITEM_MAX, .bytes = {1, 2, 3}};
	const struct value damaged = {.size = -EBADMSG};

	start(8);
	CHECK_OK(restart());

	uint32_t first_row = state.table.offset + ETCH_RECORD_HEADER_SIZE;

	CHECK_OK(vault.set(vault.context, 3, policy.bytes, sizeof(policy.bytes)));
	CHECK_EQUAL(vault.get(vault.context, policy.bytes, sizeof(policy.bytes) - 1, 3), -EMSGSIZE);
	cells[first_row] ^= 1;
	CHECK(holds(3, &policy));
	cells[first_row + ETCH_RECORD_SPAN(ETCH_TABLE_ROW_MAX, 8)] ^= 1;
	CHECK(holds(3, &damaged));
	while (state.table.generation == 1) {
		CHECK_OK(vault.set(vault.context, 2, policy.bytes, 100));
	}
	CHECK(holds(3, &damaged));
}
