/* A device's query, and the genuine answer to it. */
#ifndef MODEL_ASKER_H
#define MODEL_ASKER_H

#include <etch/query_client.h>

/* Made with ethers: name() of 0xdddd..., and the answer 42 from block 70,000, signed by key 2. */
#define MODEL_QUERY                                                                                \
	"f20790c4c4c4c4c4c4c4c4c4c4c4c4c4c4c4c494dddddddddddddddddddddddddddddddddddddddd"         \
	"8406fdde0340842b5ad5c4"
#define MODEL_ANSWER                                                                               \
	"f87b1890c4c4c4c4c4c4c4c4c4c4c4c4c4c4c4c48301117001a0"                                     \
	"000000000000000000000000000000000000000000000000000000000000002ab841"                     \
	"fbadf1c71fcdfd2d6205a896fe490487d2780f2a1c638903232118563a54ed2c"                         \
	"0c7324a4e2bc68fdcea7c396efb7ed4b1c4bc4e66fa4677756d9c3f40b37a21501"

struct model_asker {
	struct etch_query_client client;
	struct etch_identity identity;
	struct etch_entropy entropy;
	uint8_t challenge_byte; /**< Of the next challenge. It rises with each. */
	uint8_t contract[ETCH_ADDRESS_SIZE];
	uint8_t buffer[64];
	struct etch_query query;
};

/** A device 0xdede... on chain 31337 whose query, once started, is MODEL_QUERY. */
void model_asker_init(struct model_asker *asker);

#endif
