#include "model_asker.h"

#include "signer_doubles.h"

#include <string.h>

static int fill(void *context, uint8_t *out, size_t size)
{
	struct model_asker *asker = context;

	memset(out, asker->challenge_byte++, size);
	return 0;
}

void model_asker_init(struct model_asker *asker)
{
	static const uint8_t selector[] = {0x06, 0xfd, 0xde, 0x03};
	static const uint8_t relay_key[32] = {[31] = 2};

	*asker = (struct model_asker){
		.identity.terms.chain_id = 31337,
		.entropy = {.fill = fill, .context = asker},
		.challenge_byte = 0xc4,
		.query = {.to = asker->contract,
			  .data = {.size = sizeof(selector), .bytes = selector},
			  .buffer = asker->buffer,
			  .capacity = sizeof(asker->buffer)}};
	memset(asker->identity.address, 0xde, ETCH_ADDRESS_SIZE);
	memset(asker->contract, 0xdd, ETCH_ADDRESS_SIZE);
	test_address_of(asker->identity.terms.relay, relay_key);
}
