/* Messages from a relay that lacks the relay key: they free nothing and cannot pass the policy. */
#include "fuzzer.h"
#include "etch_test.h"
#include "model_relay.h"

#define MAX_FEE (30000 * 1000)

/* A device with direct commits, and one that has had an aggregator since those were signed. */
static struct rig prepared[2];

static void prepare(bool has_aggregator)
{
	rig_init(8, 1);
	etch_u256_set(&rig.policy.terms.max_fee, MAX_FEE);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	relay.mines = false;
	relay_serve(0);
	rig_record_many(0, 10);
	relay_serve(0);
	rig_record_many(10, 10);
	if (has_aggregator) {
		relay.closes_rounds = false;
		relay_switch_to(0xa1);
		relay_serve(0);
		etch_notary_set_link(&rig.notary, true);
	}

	/* A small tag, which the fuzzer can find. */
	rig.notary.account.tag = 0;
	prepared[has_aggregator] = rig;
}

static void check_pending(void)
{
	struct etch_pending *pending = &rig.notary.account.pending;

	ETCH_FOR_EACH_SLOT(pending, slot) {
		struct etch_signed_job job;
		struct etch_u256 cost;

		CHECK_OK(etch_pending_load(pending, &job, slot));
		CHECK(etch_u256_multiply(&cost, &job.price.fee, job.price.gas_limit));
		CHECK(etch_u256_compare(&cost, &rig.policy.terms.max_fee) <= 0);
		CHECK(job.nonce == ETCH_NO_NONCE || job.job.first == job.nonce * RIG_BATCH_SIZE);
	}
}

/* The input is messages, each after a byte for its size and one for the seconds before it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t message[ETCH_MESSAGE_MAX];
	struct etch_downlink decoded;
	uint64_t wake_ms;

	if (prepared[0].config.signer == NULL) {
		prepare(false);
		prepare(true);
	}
	rig = prepared[size % 2];
	etch_downlink_decode(&decoded, data, size);
	for (int count = 0; count < 8 && size >= 2 && size - 2 >= data[0]; count++) {
		int steps = 0;

		rig.signer.clock.now_ms += data[1] * 1000ULL;
		etch_notary_receive(&rig.notary, &data[2], data[0]);
		while (etch_notary_step(&rig.notary, message, &wake_ms) > 0) {
			CHECK(++steps < 100);
		}
		size -= 2 + data[0];
		data += 2 + data[0];
	}
	CHECK_EQUAL(rig_status().final, 0);
	CHECK_EQUAL(etch_notary_identity(&rig.notary)->terms.version, rig.policy.terms.version);
	check_pending();
	return 0;
}
