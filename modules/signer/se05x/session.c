#include "session.h"

#include <etch/big_endian.h>
#include <etch/error.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

enum {
	STATUS_SIZE = 2,
	/* The applet's reply to SELECT: version (3), features (2), secure box (2). */
	APPLET_REPLY_SIZE = 7,
	FEATURE_ECDSA = 0x02,
	FIRST_TO_COUNT_EMPTY_COMMANDS = 0x0403,
	OBJECT_PRESENT = 1,
	OBJECT_ABSENT = 2,
};

/* Sends what is in se->wire. Returns the size of the reply before its status, if that is OK. */
static int transmit(struct etch_se05x *se, size_t command_size)
{
	int size = etch_t1_transceive(&se->link, se->wire, sizeof(se->wire), command_size);

	se->status = 0;
	if (size < STATUS_SIZE) {
		return size < 0 ? size : -EBADMSG;
	}
	size -= STATUS_SIZE;
	se->status = (uint16_t)(se->wire[size] << 8 | se->wire[size + 1]);
	/* The chip would answer nothing else until it restarts. */
	if (se->status == SE05X_THROUGHPUT_LIMIT) {
		etch_t1_restart_chip(&se->link);
	}
	if (se->status != SE05X_OK) {
		return se->status == SE05X_MEMORY_FULL ? -ENOSPC : -EIO;
	}
	return size;
}

static size_t encode_plain(uint8_t *out, const struct etch_apdu *command)
{
	size_t size = sizeof(command->header);

	memcpy(out, command->header, size);
	out[size++] = (uint8_t)command->size;
	memcpy(&out[size], command->data, command->size);
	return size + command->size;
}

int etch_se05x_send_plain(struct etch_se05x *se, const struct etch_apdu *command)
{
	size_t size = encode_plain(se->wire, command);

	se->wire[size++] = 0; /* Le: a reply of any size. */
	return transmit(se, size);
}

void etch_se05x_close(struct etch_se05x *se)
{
	se->open = false;
	etch_wipe(&se->channel, sizeof(se->channel));
}

int etch_se05x_select(struct etch_se05x *se, enum se05x_target target)
{
	static const uint8_t applet[] = {0xa0, 0x00, 0x00, 0x03, 0x96, 0x54, 0x53, 0x00,
					 0x00, 0x00, 0x01, 0x03, 0x00, 0x00, 0x00, 0x00};
	static const uint8_t domain[] = {0xd2, 0x76, 0x00, 0x00, 0x85, 0x30,
					 0x4a, 0x43, 0x4f, 0x90, 0x03};
	const struct etch_apdu select = {
		.header = {0x00, 0xa4, 0x04, 0x00},
		.data = target == SE05X_APPLET ? applet : domain,
		.size = target == SE05X_APPLET ? sizeof(applet) : sizeof(domain),
	};

	etch_se05x_close(se);
	se->status = 0;

	int result = etch_t1_reset(&se->link);

	if (result == 0) {
		result = etch_se05x_send_plain(se, &select);
	}
	if (result < 0 || target != SE05X_APPLET) {
		return result < 0 ? result : 0;
	}
	if (result < APPLET_REPLY_SIZE) {
		return -EBADMSG;
	}
	return se->wire[4] & FEATURE_ECDSA ? 0 : -ENOTSUP;
}

/*
 * The card proves its keys first, so finding them among several takes one exchange, and no
 * failed authentication that the chip could count against us.
 */
static int authenticate(struct etch_se05x *se, const struct etch_scp03_keys **factory,
			const struct etch_scp03_keys *own)
{
	uint8_t challenge[ETCH_SCP03_CHALLENGE_SIZE];
	uint8_t proof[ETCH_SCP03_AUTHENTICATE_SIZE];
	const struct etch_apdu initialize = {
		.header = {0x80, 0x50, SE05X_KEY_VERSION, 0x00},
		.data = challenge,
		.size = sizeof(challenge),
	};

	RETURN_IF_ERROR(se->entropy->fill(se->entropy->context, challenge, sizeof(challenge)));

	int size = transmit(se, encode_plain(se->wire, &initialize));

	if (size < 0) {
		return size;
	}

	int error = own == NULL
			    ? -EACCES
			    : etch_scp03_start(&se->channel, proof, own, challenge, se->wire, size);

	for (size_t i = 0; factory && error == -EACCES && i < etch_se05x_factory_key_count; i++) {
		*factory = &etch_se05x_factory_keys[i];
		error = etch_scp03_start(&se->channel, proof, *factory, challenge, se->wire, size);
	}
	if (error != 0) {
		return error;
	}
	memcpy(se->wire, proof, sizeof(proof));
	size = transmit(se, sizeof(proof));
	return size < 0 ? size : 0;
}

int etch_se05x_open(struct etch_se05x *se, const struct etch_scp03_keys **factory,
		    enum se05x_target target, const struct etch_scp03_keys *own)
{
	int error = etch_se05x_select(se, target);
	bool old_applet = target == SE05X_APPLET &&
			  (se->wire[0] << 8 | se->wire[1]) < FIRST_TO_COUNT_EMPTY_COMMANDS;

	if (error == 0) {
		error = authenticate(se, factory, own);
	}
	if (error != 0) {
		etch_se05x_close(se);
		return error;
	}
	se->channel.skips_empty_commands = old_applet;
	se->open = true;
	return 0;
}

int etch_se05x_send(struct etch_se05x *se, const struct etch_apdu *command)
{
	int size = etch_scp03_wrap(&se->channel, se->wire, command);

	if (size >= 0) {
		size = transmit(se, size);
	}
	if (size > (int)sizeof(se->reply)) {
		size = -EMSGSIZE;
	}
	if (size >= 0) {
		size = etch_scp03_unwrap(&se->channel, se->reply, se->wire, size + STATUS_SIZE);
	}
	/* An error comes with no MAC, so nothing says where the chip's counter now stands. */
	if (size < 0) {
		etch_se05x_close(se);
	}
	return size;
}

int etch_se05x_ask(struct etch_se05x *se, struct etch_span *out, const struct etch_apdu *command)
{
	int size = etch_se05x_send(se, command);

	if (size < 0) {
		return size;
	}

	struct etch_span fields = {se->reply, size};

	if (!etch_tlv_take(&fields, out, SE05X_TAG_1)) {
		etch_se05x_close(se);
		return -EBADMSG;
	}
	return 0;
}

size_t etch_se05x_put_id(uint8_t *out, uint32_t object_id)
{
	uint8_t id[4];

	etch_put_be32(id, object_id);
	return etch_tlv_put(out, SE05X_TAG_1, id, sizeof(id));
}

struct etch_apdu etch_se05x_about(uint8_t data[6], uint8_t operation, uint32_t object_id)
{
	return (struct etch_apdu){
		.header = {0x80, 0x04, 0x00, operation},
		.data = data,
		.size = etch_se05x_put_id(data, object_id),
	};
}

int etch_se05x_find(struct etch_se05x *se, uint32_t object_id)
{
	uint8_t data[6];
	const struct etch_apdu exists = etch_se05x_about(data, SE05X_EXISTS, object_id);
	struct etch_span result;

	RETURN_IF_ERROR(etch_se05x_ask(se, &result, &exists));
	if (result.size == 1 && result.bytes[0] == OBJECT_PRESENT) {
		return 0;
	}
	return result.size == 1 && result.bytes[0] == OBJECT_ABSENT ? -ENOENT : -EBADMSG;
}
