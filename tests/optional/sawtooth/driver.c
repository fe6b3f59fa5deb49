/*
 * The client, driven by lines: `set|inc|dec VALUE NAME`, `step`, `restart`, `receive HEX`, or
 * `batch SIZE` for a family with a payload of any size. Its arguments are two addresses, the
 * device's and the relay's. Each answer is a result, the state, and any bytes in hex.
 */
#include "signer_doubles.h"

#include <etch/hex.h>
#include <etch/sawtooth_client.h>
#include <etch/sha512.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAYLOAD_MAX 65536

static struct test_vault vault;
static struct test_entropy entropy;
static struct etch_sawtooth client;
static uint8_t addresses[2][ETCH_ADDRESS_SIZE];
static uint8_t out[PAYLOAD_MAX + ETCH_MESSAGE_MAX];
static size_t out_size;

static int make_batch(size_t size)
{
	static uint8_t payload[PAYLOAD_MAX];
	struct etch_sawtooth_tx tx = {"blob", "1.0", .payload = {payload, size}};
	struct etch_sawtooth_seal seal;

	entropy.entropy.fill(&entropy, payload, size);
	etch_sha512(tx.payload_sha512, payload, size);
	if (etch_sawtooth_signer(&client.key, seal.signer) != 0 ||
	    etch_sawtooth_sign(&client.key, &seal, &tx, &entropy.entropy) != 0) {
		return -1;
	}
	out_size = etch_sawtooth_encode(out, &tx, &seal);
	return 0;
}

static int restart(void)
{
	etch_sawtooth_open(&client, &vault.vault, &vault.vault, &entropy.entropy);
	return etch_sawtooth_provision(&client, out);
}

static int run(const char *command, char *rest)
{
	static uint64_t now_ms;
	uint64_t wake_ms = UINT64_MAX;

	if (strcmp(command, "step") == 0) {
		now_ms += 100000;
		out_size = etch_sawtooth_step(&client, out, &wake_ms, now_ms);
		return 0;
	}
	if (strcmp(command, "receive") == 0) {
		struct etch_span message = {out, (size_t)etch_hex_decode(out, sizeof(out), rest)};

		etch_sawtooth_receive(&client, message, addresses[0], addresses[1]);
		return 0;
	}

	uint32_t number = (uint32_t)strtoul(rest, &rest, 10);

	return strcmp(command, "restart") == 0 ? restart()
	       : strcmp(command, "batch") == 0
		       ? make_batch(number)
		       : etch_sawtooth_queue(&client, command, rest + 1, number);
}

int main(int argc, char **argv)
{
	static char line[4 * ETCH_MESSAGE_MAX];
	static char text[2 * sizeof(out) + 1];
	uint8_t id[64];

	for (int i = 1; i < argc && i <= 2; i++) {
		etch_hex_decode(addresses[i - 1], ETCH_ADDRESS_SIZE, argv[i]);
	}
	test_vault_init(&vault);
	test_entropy_init(&entropy, 1);
	restart();
	while (fgets(line, sizeof(line), stdin) != NULL) {
		size_t word = strcspn(line, " \n");

		line[strcspn(line, "\n")] = '\0';
		line[word] = '\0';
		out_size = 0;

		int result = run(line, &line[word + 1]);

		etch_hex_encode(text, out, out_size);
		printf("%d %d %s\n", result, etch_sawtooth_state(&client, id), text);
		fflush(stdout);
	}
	return 0;
}
