/*
 * How calls ended. They end in order, so the checkpoint holds runs of the log's entries, counting
 * back from the first that is not freed. A run is 16 bits, big-endian: its length, then 3 bits of
 * outcome. One write so frees a call and keeps its outcome, and a boot reads nothing more.
 */
#include "internal.h"

#define RUN_SIZE       2
#define OUTCOME_BITS   3
#define RUN_LENGTH_MAX (UINT16_MAX >> OUTCOME_BITS)

struct run {
	uint32_t length;
	unsigned int outcome;
};

static struct run get_run(const struct etch_checkpoint *checkpoint, size_t age)
{
	const uint8_t *bytes = &checkpoint->outcomes[RUN_SIZE * age];
	uint32_t bits = (uint32_t)bytes[0] << 8 | bytes[1];

	return (struct run){bits >> OUTCOME_BITS, bits % (1U << OUTCOME_BITS)};
}

void etch_outcomes_add(struct etch_checkpoint *checkpoint, uint64_t end, unsigned int outcome)
{
	uint8_t *runs = checkpoint->outcomes;
	uint64_t length = end - checkpoint->freed[ETCH_QUEUE_CALLS];
	struct run newest = get_run(checkpoint, 0);

	checkpoint->freed[ETCH_QUEUE_CALLS] = end;
	if (length > RUN_LENGTH_MAX) {
		/* No call is that long, and earlier runs would be counted from the wrong place. */
		memset(runs, 0, sizeof(checkpoint->outcomes));
		length = 1;
	} else if (newest.outcome == outcome && newest.length + length <= RUN_LENGTH_MAX) {
		length += newest.length;
	} else {
		memmove(&runs[RUN_SIZE], runs, sizeof(checkpoint->outcomes) - RUN_SIZE);
	}

	uint32_t bits = (uint32_t)length << OUTCOME_BITS | outcome;

	runs[0] = (uint8_t)(bits >> 8);
	runs[1] = (uint8_t)bits;
}

int etch_account_outcome(const struct etch_account *account, enum etch_outcome *out, uint64_t id)
{
	const struct etch_queue *calls = &account->config.queues[ETCH_QUEUE_CALLS];
	const struct etch_checkpoint *checkpoint = &account->pending.checkpoint;
	uint64_t start = checkpoint->freed[ETCH_QUEUE_CALLS];

	if (calls->ops == NULL || id >= calls->log->next) {
		return -ENOENT;
	}
	if (id >= start) {
		return -EINPROGRESS;
	}
	for (size_t age = 0; age < ETCH_OUTCOME_RUNS; age++) {
		struct run run = get_run(checkpoint, age);

		if (start - id > run.length) {
			start -= run.length;
		} else if (run.outcome != OUTCOME_UNKNOWN) {
			*out = (enum etch_outcome)run.outcome;
			return 0;
		} else {
			break;
		}
	}
	return -ENODATA;
}
