/* The figures here come from ST's headers and HAL, and not from the driver's. */
#include "hash_model.h"

#include <string.h>

enum {
	CR = 0x00,
	DIN = 0x04,
	STR = 0x08,
	SR = 0x24,
	HR = 0x310,

	INIT = 0x04,
	DATATYPE_BYTES = 0x20,
	NBLW = 0x1f,
	DCAL = 0x100,
	DCIS = 0x02,
	BUSY = 0x08,
};

static void require(struct hash_model *model, bool condition, const char *rule)
{
	if (!condition && model->violation == NULL) {
		model->violation = rule;
	}
}

/* The chip holds each word back, since only a later one shows that all its bits count. */
static void absorb_word(struct hash_model *model, size_t size)
{
	if (model->has_word) {
		psa_hash_update(&model->sha256, model->word, size);
	}
	model->has_word = false;
}

static void write_start(struct hash_model *model, uint32_t value)
{
	if (!(value & DCAL)) {
		model->last_bits = value & NBLW;
		return;
	}
	require(model, value == (model->last_bits | DCAL), "NBLW is set before DCAL");
	require(model, model->last_bits % 8 == 0, "messages are whole bytes");
	absorb_word(model, model->last_bits == 0 ? 4 : model->last_bits / 8);
	psa_hash_finish(&model->sha256, model->digest, sizeof(model->digest), &(size_t){0});
	model->started = false;
	model->busy_polls = 3;
}

static void write_word(void *context, uint32_t offset, uint32_t value)
{
	struct hash_model *model = context;

	if (offset == CR) {
		require(model, value == (model->peripheral.sha256_bits | DATATYPE_BYTES | INIT),
			"the mode is SHA-256 of bytes");
		psa_hash_abort(&model->sha256);
		psa_hash_setup(&model->sha256, PSA_ALG_SHA_256);
		model->started = true;
		model->has_word = false;
		model->ready = false;
		model->busy_polls = 0;
		return;
	}
	require(model, model->started, "each message begins with INIT");
	require(model, offset == DIN || offset == STR, "only CR, DIN and STR are written");
	if (offset == STR) {
		write_start(model, value);
		return;
	}
	absorb_word(model, 4);
	for (int i = 0; i < 4; i++) {
		model->word[i] = (uint8_t)(value >> 8 * i);
	}
	model->has_word = true;
}

static uint32_t read_word(void *context, uint32_t offset)
{
	struct hash_model *model = context;
	uint32_t word = 0;

	if (offset == SR) {
		if (model->busy_polls > 0 && !model->stuck && --model->busy_polls == 0) {
			model->ready = true;
		}
		return (model->ready ? DCIS : 0) | (model->busy_polls > 0 ? BUSY : 0);
	}

	bool inside = offset >= HR && offset < HR + sizeof(model->digest) && offset % 4 == 0;

	require(model, inside && model->ready, "the digest is read once it is ready");
	for (uint32_t i = 0; inside && i < 4; i++) {
		word = word << 8 | model->digest[offset - HR + i];
	}
	return word;
}

void hash_model_init(struct hash_model *model, uint32_t sha256_bits)
{
	memset(model, 0, sizeof(*model));
	model->peripheral = (struct etch_stm32_hash){{read_word, write_word, model}, sha256_bits};
	psa_crypto_init();
}
