#include "binding.h"

#include <etch/error.h>
#include <etch/secp256k1_domain.h>

#include <errno.h>
#include <string.h>

enum {
	CURVE_SECP256K1 = 0x10,
	CURVE_IS_SET = 2,
	UNCOMPRESSED_POINT = 0x04,
	/* The chip does no hashing for this, and only wants 32 bytes. */
	ECDSA_WITH_SHA256 = 0x21,
};

static const uint8_t curve_id = CURVE_SECP256K1;

/*
 * For anyone: sign, read the public key, and only under secure messaging. It leaves out write,
 * generate and delete, so the chip itself refuses to replace the key.
 */
static const uint8_t key_policy[] = {8, 0, 0, 0, 0, 0x10, 0x22, 0x00, 0x00};

static int send_command(struct etch_se05x *se, const struct etch_apdu *command)
{
	int result = etch_se05x_connect(se);

	if (result == 0) {
		result = etch_se05x_send(se, command);
	}
	return result < 0 ? result : 0;
}

static int ask_once(struct etch_se05x *se, struct etch_span *out, const struct etch_apdu *command)
{
	RETURN_IF_ERROR(etch_se05x_connect(se));
	return etch_se05x_ask(se, out, command);
}

/* For commands that change nothing. The chip may have lost power since the channel was opened. */
static int ask(struct etch_se05x *se, struct etch_span *out, const struct etch_apdu *command)
{
	bool reused = se->open;
	int error = ask_once(se, out, command);

	return reused && error == -EIO ? ask_once(se, out, command) : error;
}

static int find_key(struct etch_se05x *se)
{
	if (se->has_key) {
		return 0;
	}

	int error = etch_se05x_connect(se);

	if (error == 0) {
		error = etch_se05x_find(se, se->object_id);
	}
	se->has_key = error == 0;
	return error;
}

/* A step that an interrupted set-up has already taken may be refused, and that is no error. */
static int set_up_step(struct etch_se05x *se, const struct etch_apdu *command)
{
	int error = send_command(se, command);

	return error == -EIO && se->status == SE05X_CONDITIONS_NOT_MET ? 0 : error;
}

static int set_curve_parameters(struct etch_se05x *se)
{
	const struct etch_secp256k1_domain *curve = &etch_secp256k1_domain;
	uint8_t generator[65] = {UNCOMPRESSED_POINT};
	const struct {
		uint8_t id;
		uint8_t size;
		const uint8_t *value;
	} parameters[] = {
		{0x01, 32, curve->a}, {0x02, 32, curve->b}, {0x04, sizeof(generator), generator},
		{0x08, 32, curve->n}, {0x10, 32, curve->p},
	};
	uint8_t data[ETCH_SCP03_DATA_MAX];
	struct etch_apdu set = {.header = {0x80, 0x01, 0x0b, 0x40}, .data = data};
	int error = 0;

	memcpy(&generator[1], curve->g, sizeof(curve->g));
	for (size_t i = 0; error == 0 && i < sizeof(parameters) / sizeof(parameters[0]); i++) {
		set.size = etch_tlv_put(data, SE05X_TAG_1, &curve_id, 1);
		set.size += etch_tlv_put(&data[set.size], SE05X_TAG_2, &parameters[i].id, 1);
		set.size += etch_tlv_put(&data[set.size], SE05X_TAG_3, parameters[i].value,
					 parameters[i].size);
		error = set_up_step(se, &set);
	}
	return error;
}

/* Applet 3 erases a curve that is created again, and with it the use of others' keys. */
static int create_curve_if_missing(struct etch_se05x *se)
{
	static const struct etch_apdu list = {.header = {0x80, 0x02, 0x0b, 0x25}};
	uint8_t data[3];
	const struct etch_apdu create = {
		.header = {0x80, 0x01, 0x0b, 0x04},
		.data = data,
		.size = etch_tlv_put(data, SE05X_TAG_1, &curve_id, 1),
	};
	struct etch_span curves;

	RETURN_IF_ERROR(ask(se, &curves, &list));
	if (curves.size < CURVE_SECP256K1) {
		return -ENOTSUP;
	}
	if (curves.bytes[CURVE_SECP256K1 - 1] == CURVE_IS_SET) {
		return 0;
	}
	RETURN_IF_ERROR(set_up_step(se, &create));
	return set_curve_parameters(se);
}

/* Returns 0 only on the chip's authenticated word that the id is free. */
static int check_no_key(struct etch_se05x *se)
{
	int error = find_key(se);

	if (error == 0) {
		return -EEXIST;
	}
	return error == -ENOENT ? 0 : error;
}

static int create_key(struct etch_se05x *se)
{
	uint8_t data[ETCH_SCP03_DATA_MAX];
	struct etch_apdu create = {.header = {0x80, 0x01, 0x61, 0x00}, .data = data};
	int error = check_no_key(se);

	create.size = etch_tlv_put(data, SE05X_TAG_POLICY, key_policy, sizeof(key_policy));
	create.size += etch_se05x_put_id(&data[create.size], se->object_id);
	create.size += etch_tlv_put(&data[create.size], SE05X_TAG_2, &curve_id, 1);
	RETURN_IF_ERROR(error);
	return etch_se05x_send(se, &create);
}

static int generate(void *context)
{
	struct etch_se05x *se = context;
	int error = etch_se05x_connect(se);

	if (error == 0) {
		error = etch_se05x_bind(se);
	}
	if (error == 0) {
		error = check_no_key(se);
	}
	if (error == 0) {
		error = create_curve_if_missing(se);
	}
	if (error != 0) {
		return error;
	}
	error = create_key(se);

	/* A power cut can leave the curve listed, but short of parameters. */
	if (error == -EIO && se->status == SE05X_CONDITIONS_NOT_MET) {
		RETURN_IF_ERROR(set_curve_parameters(se));
		error = create_key(se);
	}
	return error < 0 ? error : 0;
}

static int public_key(void *context, uint8_t out[64])
{
	struct etch_se05x *se = context;
	uint8_t data[6];
	const struct etch_apdu read = {
		.header = {0x80, 0x02, 0x00, 0x00},
		.data = data,
		.size = etch_se05x_put_id(data, se->object_id),
		.extended = true,
	};
	struct etch_span point;
	int error = find_key(se);

	if (error == 0) {
		error = ask(se, &point, &read);
	}
	if (error != 0) {
		return error;
	}
	/* Something else may be stored under our id. */
	if (point.size != 65 || point.bytes[0] != UNCOMPRESSED_POINT ||
	    !etch_secp256k1_public_key_valid(&point.bytes[1])) {
		return -EBADMSG;
	}
	memcpy(out, &point.bytes[1], 64);
	return 0;
}

static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	static const uint8_t algorithm = ECDSA_WITH_SHA256;
	struct etch_se05x *se = context;
	uint8_t data[ETCH_SCP03_DATA_MAX];
	struct etch_apdu command = {.header = {0x80, 0x03, 0x0c, 0x09}, .data = data};
	struct etch_span der;
	int error = find_key(se);

	(void)extra; /* The chip draws its own nonce. */
	command.size = etch_se05x_put_id(data, se->object_id);
	command.size += etch_tlv_put(&data[command.size], SE05X_TAG_2, &algorithm, 1);
	command.size += etch_tlv_put(&data[command.size], SE05X_TAG_3, digest, 32);

	/* A key that was adopted, and not made here, may be in a chip that is not yet bound. */
	if (error == 0) {
		error = etch_se05x_bind(se);
	}
	if (error == 0) {
		error = ask(se, &der, &command);
	}
	out->recovery = ETCH_RECOVERY_UNKNOWN;
	RETURN_IF_ERROR(error);
	return etch_der_signature(out, der);
}

struct etch_key etch_se05x_key(struct etch_se05x *se)
{
	static const struct etch_key_ops ops = {
		.name = "se05x",
		.in_element = true,
		.generate = generate,
		.public_key = public_key,
		.sign = sign,
	};

	return (struct etch_key){.ops = &ops, .context = se, .predictable = se->keep_factory_keys};
}
