/*
 * count ethereum|sawtooth|batch PAYLOAD: runs Etch's own code under `run-qemu --count`, and prints
 * its instructions, its point multiplications and the size of each message that it hashes. The
 * linker's --wrap brings each of those calls here.
 */
#include <etch/merkle.h>
#include <etch/sawtooth_batch.h>
#include <etch/sha256.h>
#include <etch/sha512.h>
#include <etch/software_key.h>
#include <etch/tx.h>

#include "meter.h"
#include "signer_doubles.h"

#include <etch/leaf.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAYLOAD_MAX 131072
#define BATCH_SIZE  256
#define COMMIT_SIZE 68
#define SAMPLE      16 /* Blocks, to find the cost of one. */

static uint8_t payload[1 + PAYLOAD_MAX];
static uint8_t out[PAYLOAD_MAX + 2048];
static struct test_signer device;
static const struct etch_key *const key = &device.guard.config.key;
static struct etch_sawtooth_seal seal;
static bool tracing;
static size_t absorbed;

static void trace(const char *operation, size_t size)
{
	if (tracing) {
		printf("# call %s %lu\n", operation, (unsigned long)size);
	}
}

/* The names are the linker's. NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(etch_secp256k1_sign);
WRAP(etch_keccak_update);
WRAP(etch_keccak_final);
WRAP(etch_sha256_final);
WRAP(etch_sha256);
WRAP(etch_sha512);

/* The nonce's hashes are not offered to hardware: they hold the private key. */
int __wrap_etch_secp256k1_sign(struct etch_secp256k1 *context, struct etch_signature *signature,
			       const uint8_t digest[32], const uint8_t secret[32],
			       const uint8_t *extra)
{
	bool was_tracing = tracing;

	trace("point", 0);
	tracing = false;

	int error = __real_etch_secp256k1_sign(context, signature, digest, secret, extra);

	tracing = was_tracing;
	return error;
}

void __wrap_etch_keccak_update(struct etch_keccak *hash, const uint8_t *data, size_t size)
{
	absorbed += size;
	__real_etch_keccak_update(hash, data, size);
}

void __wrap_etch_keccak_final(struct etch_keccak *hash, uint8_t digest[32])
{
	trace("keccak", absorbed);
	absorbed = 0;
	__real_etch_keccak_final(hash, digest);
}

void __wrap_etch_sha256_final(struct etch_sha256 *hash, uint8_t digest[32])
{
	trace("sha256", (size_t)hash->size);
	__real_etch_sha256_final(hash, digest);
}

void __wrap_etch_sha256(uint8_t digest[32], const uint8_t *data, size_t size)
{
	trace("sha256", size);
	__real_etch_sha256(digest, data, size);
}

void __wrap_etch_sha512(uint8_t digest[64], const uint8_t *data, size_t size)
{
	trace("sha512", size);
	__real_etch_sha512(digest, data, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static int ethereum(size_t size)
{
	struct etch_signature signature;
	struct etch_tx tx;
	uint8_t digest[32];

	test_commit_tx(&tx, 1000);
	tx.data = (struct etch_data){.size = size, .bytes = payload};
	return etch_tx_hash(digest, &tx, NULL) ||
	       key->ops->sign(key->context, &signature, digest, payload) ||
	       etch_tx_encode(out, &tx, &signature, 0, etch_tx_size(&tx, &signature));
}

/* As IntKey does, with a payload of any size. */
static int sawtooth(size_t size)
{
	struct etch_sawtooth_tx tx = {"intkey", "1.0", .payload = {payload, size}};

	etch_sha512(out, (const uint8_t *)"name", 4);
	etch_sha512(tx.payload_sha512, payload, size);
	return etch_sawtooth_sign(key, &seal, &tx, &device.entropy.entropy) ||
	       etch_sawtooth_encode(out, &tx, &seal) == 0;
}

static int sha256(void *context, uint8_t digest[32], const uint8_t *data, size_t size)
{
	(void)context;
	etch_sha256(digest, data, size);
	return 0;
}

/* Etch's default: a tree of readings, and one commit. */
static int batch(size_t size)
{
	static const struct etch_hasher hasher = {ETCH_HASH_SHA256, "sha256", sha256, NULL};
	struct etch_merkle tree;
	int error = size > ETCH_READING_MAX;

	etch_merkle_init(&tree, &hasher);
	for (int i = 0; error == 0 && i < BATCH_SIZE; i++) {
		error = etch_merkle_add(&tree, payload, ETCH_LEAF_HEADER_SIZE + size);
	}
	return error || etch_merkle_root(&tree, out) || ethereum(COMMIT_SIZE);
}

static void measure_block(const char *name, void (*hash)(uint8_t *, const uint8_t *, size_t),
			  size_t block_size)
{
	struct meter with = {0};
	struct meter without = {0};

	meter_start(&with);
	hash(out, payload, SAMPLE * block_size);
	meter_stop(&with);
	meter_start(&without);
	hash(out, payload, 0);
	meter_stop(&without);
	with.ticks -= without.ticks;
	meter_report(&with, name, SAMPLE);
}

int main(int argc, char **argv)
{
	size_t size = argc == 3 ? strtoul(argv[2], NULL, 10) : SIZE_MAX;
	struct meter point = {0};
	struct meter total = {0};

	test_signer_init(&device, 1);
	if (size > PAYLOAD_MAX || key->ops->generate(key->context) != 0 ||
	    etch_sawtooth_signer(key, seal.signer) != 0) {
		return 1;
	}

	int (*work)(size_t) = strcmp(argv[1], "ethereum") == 0   ? ethereum
			      : strcmp(argv[1], "sawtooth") == 0 ? sawtooth
								 : batch;

	meter_start(&point);
	key->ops->public_key(key->context, out);
	meter_stop(&point);
	meter_report(&point, "point", 1);
	measure_block("keccak", etch_keccak256, 136);
	measure_block("sha256", etch_sha256, 64);
	measure_block("sha512", etch_sha512, 128);

	meter_start(&total);

	int error = work(size);

	meter_stop(&total);
	meter_report(&total, "total", 1);
	tracing = true;
	absorbed = 0;
	return error || work(size);
}
