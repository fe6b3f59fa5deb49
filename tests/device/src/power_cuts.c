#include "cut_life.h"
#include "etch_test.h"

TEST_SUITE(power_cuts);

/* An emulated CPU takes a sample; tests/power_cuts sweeps every cut on Zephyr's own storage. */
#ifdef __arm__
#define STRIDE 29
#else
#define STRIDE 1
#endif

static void sweep(bool switches, uint32_t stride)
{
	uint32_t cut = 1;

	for (bool was_cut = true; was_cut; cut += stride) {
		struct life life = {.switches = switches};

		rig_init(cut % 2 == 0 ? 4 : 16, cut);
		relay_init();
		rig.power.cut_in = cut;
		live(&life);
		was_cut = rig.power.off;

		/* The second cut falls within the recovery from the first. */
		rig.power.cut_in = 1 + cut % 5;
		live(&life);
		rig.power.cut_in = 0;
		live(&life);
		CHECK_EQUAL(rig.readings.misuses + rig.pending.misuses, 0);
	}
	CHECK(cut > LIFE_READINGS);
	CHECK(rig.readings.erases > RIG_READING_SECTORS &&
	      rig.pending.erases >= RIG_PENDING_SECTORS);
}

TEST(power_cuts, lose_and_repeat_nothing_at_any_write_or_erase)
{
	sweep(false, STRIDE);
}

TEST(power_cuts, nor_while_the_kind_of_commit_and_the_aggregator_change)
{
	sweep(true, 3 * STRIDE);
	CHECK(relay.signed_messages > 0 && relay.included > 0);
}
