/* Answers from whoever lacks the relay key: none but the relay's own ends a query. */
#include "fuzzer.h"
#include "etch_test.h"
#include "model_asker.h"

#include <errno.h>

static struct model_asker asker;
static struct model_asker prepared;

static void deliver(const uint8_t *message, size_t size)
{
	asker = prepared;
	etch_query_client_receive(&asker.client, (struct etch_span){message, size},
				  &asker.identity);
	if (asker.query.error != -EINPROGRESS) {
		CHECK_OK(asker.query.error);
		CHECK_EQUAL(asker.query.block_number, 70000);
		CHECK_HEX(asker.query.result.bytes, asker.query.result.size,
			  "000000000000000000000000000000000000000000000000000000000000002a");
	}
}

/* The input is a message. It is also pairs of a place in the genuine answer and a byte for it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t message[ETCH_MESSAGE_MAX];
	uint64_t wake_ms = 0;

	if (prepared.client.query == NULL) {
		model_asker_init(&asker);
		CHECK_OK(etch_query_client_start(&asker.client, &asker.query, &asker.entropy));
		etch_query_client_step(&asker.client, message, &wake_ms, &asker.identity, 0, 1);
		prepared = asker;
	}
	deliver(data, size);

	size_t genuine_size = test_unhex(message, MODEL_ANSWER);

	for (size_t i = 0; i + 1 < size; i += 2) {
		message[data[i] % genuine_size] = data[i + 1];
	}
	deliver(message, genuine_size);
	return 0;
}
