#include "cut_life.h"

#include "etch_test.h"

#define BATCH_SIZE 8

static bool worked(int error)
{
	CHECK(error == 0 || rig.power.off);
	return !rig.power.off;
}

static bool provision(struct life *life)
{
	CHECK(!life->provisioned || etch_notary_identity(&rig.notary) != NULL);
	if (etch_notary_identity(&rig.notary) == NULL && !worked(rig_provision())) {
		return false;
	}

	const uint8_t *address = etch_notary_identity(&rig.notary)->address;

	CHECK(!life->provisioned || memcmp(address, life->address, ETCH_ADDRESS_SIZE) == 0);
	memcpy(life->address, address, ETCH_ADDRESS_SIZE);
	life->provisioned = true;
	return true;
}

/* Leaves a few batches unmined, has the oldest signed again, and then lets all become final. */
static void weather_a_fee_spike(void)
{
	relay.mines = false;
	relay_serve(0);
	relay_send_resign(relay.included, 2 * relay.fee, relay.gas_limit);
	relay_serve(0);
	relay.mines = true;
	relay_serve(0);
}

/* With batches of the old kind still under way. An update may have been lost to a cut. */
static void switch_kind(uint32_t accepted)
{
	static const uint8_t aggregators[] = {0xa1, 0xa2, 0, 0xa1, 0, 0xa2};

	relay.mines = relay.closes_rounds = false;
	relay_serve(0);
	if (!rig.power.off) {
		relay_switch_to(aggregators[accepted / 20]);
	}
	relay_serve(0);
	relay.closes_rounds = true;
	relay_serve(0);
}

void live(struct life *life)
{
	rig.config.batch_size = BATCH_SIZE;
	if (!worked(rig_boot()) || !provision(life)) {
		return;
	}

	uint32_t recorded = (uint32_t)rig_status().recorded;

	CHECK(recorded == life->accepted || recorded == life->accepted + 1);
	for (life->accepted = recorded; life->accepted < LIFE_READINGS && !rig.power.off;) {
		life->accepted += worked(rig_record((uint8_t)life->accepted));
		if (life->switches && life->accepted % 20 == 10) {
			switch_kind(life->accepted);
		}
		if (life->accepted % 20 == 0) {
			weather_a_fee_spike();
		}
	}
	relay.mines = relay.closes_rounds = true;
	etch_notary_flush(&rig.notary);
	relay_serve(RIG_AGE_MS);
	if (!rig.power.off) {
		relay_check_serials(LIFE_READINGS);
		CHECK_EQUAL(rig_status().final, LIFE_READINGS);
		CHECK_EQUAL(relay_count_kind(ETCH_LEAF_DAMAGED), 0);
	}
}
