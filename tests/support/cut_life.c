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
	if (!worked(rig_provision())) {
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
		if (life->accepted % 20 == 0) {
			weather_a_fee_spike();
		}
	}
	relay.mines = true;
	etch_notary_flush(&rig.notary);
	relay_serve(RIG_AGE_MS);
	if (!rig.power.off) {
		relay_check_serials(LIFE_READINGS);
		CHECK_EQUAL(rig_status().final, LIFE_READINGS);
		CHECK_EQUAL(relay_count_kind(ETCH_LEAF_DAMAGED), 0);
	}
}
