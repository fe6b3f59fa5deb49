#include <etch/stm32_pka.h>

#include "pka_registers.h"

#include <etch/big_endian.h>
#include <etch/error.h>
#include <etch/secp256k1_domain.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

enum {
	NUMBER_SIZE = 32,
	/* Starting takes microseconds, unless the RNG that v2 draws on must start too. */
	START_POLLS = 1000,
	START_LIMIT_MS = 200,
	/* About 5 million cycles on v1, so this allows for a 2 MHz clock. */
	SIGN_LIMIT_MS = 3000,
};

/* What differs between the versions. */
struct layout {
	uint16_t n_bits, p_bits, a_sign, a, b, p, nonce, g_x, g_y, digest, key, n;
	uint16_t result, r, s, point_x, point_y, ram_end, success;
	/* The size of the peripheral's own words. One of zero ends each number. */
	uint8_t word_size;
	uint32_t ready;
	uint32_t events;
};

#define EVENTS (EVENT_DONE | EVENT_RAM_ERROR | EVENT_ADDRESS_ERROR)
#define SHARED_LAYOUT(v)                                                                           \
	.n_bits = v##_N_BITS, .p_bits = v##_P_BITS, .a_sign = v##_A_SIGN, .a = v##_A, .p = v##_P,  \
	.nonce = v##_NONCE, .g_x = v##_G_X, .g_y = v##_G_Y, .digest = v##_DIGEST, .key = v##_KEY,  \
	.n = v##_N, .result = v##_RESULT, .r = v##_R, .s = v##_S, .point_x = v##_POINT_X,          \
	.point_y = v##_POINT_Y, .ram_end = v##_RAM_END, .success = v##_SUCCESS

static const struct layout v1 = {SHARED_LAYOUT(V1), .word_size = 4, .events = EVENTS};
static const struct layout v2 = {SHARED_LAYOUT(V2), .b = V2_B, .word_size = 8,
				 .ready = STATUS_READY, .events = EVENTS | EVENT_OPERATION_ERROR};

struct operands {
	const uint8_t *digest;
	const uint8_t *key;
	const uint8_t *nonce;
};

static const struct layout *layout_of(const struct etch_pka_bus *bus)
{
	return bus->version == ETCH_PKA_V1 ? &v1 : &v2;
}

static uint32_t get(const struct etch_pka_bus *bus, uint32_t offset)
{
	return bus->registers.read(bus->registers.context, offset);
}

static void put(const struct etch_pka_bus *bus, uint32_t offset, uint32_t value)
{
	bus->registers.write(bus->registers.context, offset, value);
}

static void put_word(const struct etch_pka_bus *bus, uint32_t offset, uint32_t value)
{
	put(bus, offset, value);
	if (layout_of(bus)->word_size > sizeof(value)) {
		put(bus, offset + sizeof(value), 0);
	}
}

static void put_number(const struct etch_pka_bus *bus, uint32_t offset, const uint8_t *number)
{
	for (uint32_t i = 0; i < NUMBER_SIZE; i += 4) {
		put(bus, offset + i, etch_get_be32(&number[NUMBER_SIZE - 4 - i]));
	}
	put_word(bus, offset + NUMBER_SIZE, 0);
}

static void get_number(const struct etch_pka_bus *bus, uint8_t *out, uint32_t offset)
{
	for (uint32_t i = 0; i < NUMBER_SIZE; i += 4) {
		etch_put_be32(&out[NUMBER_SIZE - 4 - i], get(bus, offset + i));
	}
}

static int enable(const struct etch_pka_bus *bus)
{
	uint32_t ready = layout_of(bus)->ready;

	for (int polls = 0; polls < START_POLLS + START_LIMIT_MS; polls++) {
		/* The bit does not stick while the RAM is being erased after a reset. */
		if (!(get(bus, REG_CONTROL) & CONTROL_ENABLE)) {
			put(bus, REG_CONTROL, CONTROL_ENABLE);
		} else if ((get(bus, REG_STATUS) & (ready | STATUS_BUSY)) == ready) {
			put(bus, REG_CLEAR, layout_of(bus)->events);
			return 0;
		}
		if (polls >= START_POLLS) {
			bus->wait(bus->registers.context, 1);
		}
	}
	return -ETIMEDOUT;
}

static void load(const struct etch_pka_bus *bus, const struct operands *operands)
{
	const struct etch_secp256k1_domain *curve = &etch_secp256k1_domain;
	const struct layout *at = layout_of(bus);

	put_word(bus, at->n_bits, 8 * NUMBER_SIZE);
	put_word(bus, at->p_bits, 8 * NUMBER_SIZE);
	put_word(bus, at->a_sign, 0);
	put_number(bus, at->a, curve->a);
	if (at->b != 0) {
		put_number(bus, at->b, curve->b);
	}
	put_number(bus, at->p, curve->p);
	put_number(bus, at->n, curve->n);
	put_number(bus, at->g_x, curve->g);
	put_number(bus, at->g_y, &curve->g[NUMBER_SIZE]);
	put_number(bus, at->digest, operands->digest);
	put_number(bus, at->key, operands->key);
	put_number(bus, at->nonce, operands->nonce);
}

static int run(const struct etch_pka_bus *bus)
{
	const struct layout *at = layout_of(bus);
	uint32_t control = CONTROL_ENABLE | CONTROL_SIGN | at->events;

	put(bus, REG_CONTROL, control);
	put(bus, REG_CONTROL, control | CONTROL_START);
	bus->wait(bus->registers.context, SIGN_LIMIT_MS);

	uint32_t events = get(bus, REG_STATUS) & at->events;

	if (events != EVENT_DONE) {
		/* Abort, since the RAM cannot be wiped while the peripheral is busy. */
		put(bus, REG_CONTROL, 0);
		(void)enable(bus);
		return events == 0 ? -ETIMEDOUT : -EIO;
	}
	return get(bus, at->result) == at->success ? 0 : -EIO;
}

static int read_results(const struct etch_pka_bus *bus, struct etch_signature *signature,
			uint8_t point[64])
{
	const struct layout *at = layout_of(bus);

	get_number(bus, point, at->point_x);
	get_number(bus, &point[NUMBER_SIZE], at->point_y);
	if (!etch_secp256k1_public_key_valid(point)) {
		return -EFAULT;
	}
	if (signature == NULL) {
		return 0;
	}
	get_number(bus, signature->r, at->r);
	get_number(bus, signature->s, at->s);
	signature->recovery = point[63] & 1;

	/* X is n or more once in 2^128 times, and no transaction can carry such a signature. */
	return memcmp(signature->r, point, NUMBER_SIZE) == 0 ? 0 : -EFAULT;
}

/* Gives the nonce's point and, unless it is NULL, the signature. */
static int compute(const struct etch_pka_bus *bus, struct etch_signature *signature,
		   uint8_t point[64], const struct operands *operands)
{
	RETURN_IF_ERROR(bus->acquire(bus->registers.context));

	int error = enable(bus);

	if (error == 0) {
		load(bus, operands);
		error = run(bus);
		if (error == 0) {
			error = read_results(bus, signature, point);
		}

		/* All of it: the peripheral's working values give the key away too. */
		for (uint32_t at = RAM_START, end = layout_of(bus)->ram_end; at < end; at += 4) {
			put(bus, at, 0);
		}
	}
	put(bus, REG_CONTROL, 0);
	bus->release(bus->registers.context);
	return error;
}

static int generate(void *context)
{
	const struct etch_stm32_pka *pka = context;

	return etch_vault_key_generate(pka->vault, pka->entropy);
}

/* Kept in RAM, since decrypting it from the vault costs more than all else that the CPU does. */
static int load_key(struct etch_stm32_pka *pka)
{
	return etch_vault_key_intact(&pka->key) ? 0 : etch_vault_key_load(pka->vault, &pka->key);
}

/*
 * A signature that has the key for its nonce yields the public key as its point. Unlike v1's
 * multiplication, it does not take the key's length in bits. Its s is wiped unread.
 */
static int public_key(void *context, uint8_t out[64])
{
	static const uint8_t one[NUMBER_SIZE] = {[NUMBER_SIZE - 1] = 1};
	struct etch_stm32_pka *pka = context;

	RETURN_IF_ERROR(load_key(pka));

	int error = compute(pka->bus, NULL, out, &(struct operands){one, one, pka->key.secret});

	return etch_vault_key_finish(&pka->key, out, 64, error);
}

static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	struct etch_stm32_pka *pka = context;
	const uint8_t *key = pka->key.secret;
	uint8_t nonce[NUMBER_SIZE];
	uint8_t point[64];

	RETURN_IF_ERROR(load_key(pka));
	/* No second attempt: an r or s of zero is a fault, far likelier than chance. */
	etch_secp256k1_nonce(nonce, digest, key, extra, 0);

	int error = compute(pka->bus, out, point, &(struct operands){digest, key, nonce});

	etch_wipe(nonce, sizeof(nonce));
	/* One word of the nonce that missed the peripheral's RAM would give away the key. */
	if (error == 0 && !etch_secp256k1_used_nonce(out, digest, key, extra)) {
		error = -EFAULT;
	}
	return etch_vault_key_finish(&pka->key, out, sizeof(*out), error);
}

struct etch_key etch_stm32_pka_key(struct etch_stm32_pka *pka)
{
	static const struct etch_key_ops ops = {
		.name = "stm32-pka",
		.generate = generate,
		.public_key = public_key,
		.sign = sign,
	};

	return (struct etch_key){.ops = &ops, .context = pka};
}
