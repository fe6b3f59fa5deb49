/*
 * The order is what makes a power cut harmless:
 *   1. new keys go into the vault, marked pending;
 *   2. the chip takes them, in one atomic command;
 *   3. the chip is told to refuse commands outside the channel;
 *   4. the vault marks them bound.
 * While they are pending, the chip may hold either set. Once they are bound the factory keys are
 * never tried again, or an impostor that offered them would be sent ours.
 */
#include "binding.h"

#include <etch/error.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

/* The reserved object whose holder decides whether the chip requires the channel. */
#define CHANNEL_OWNER_ID 0x7fff0207U

enum {
	RECORD_VERSION = 1,
	PENDING = 1,
	BOUND = 2,
	SESSION_ID_SIZE = 8,
	CHANNEL_REQUIRED = 1,
};

/* As stored in the vault. */
struct record {
	uint8_t version;
	uint8_t state;
	struct secrets {
		struct etch_scp03_keys keys;
		uint8_t password[16];
	} secrets;
};

_Static_assert(sizeof(struct record) == 66, "The stored form has no padding");

static int load(struct etch_se05x *se, struct record *out)
{
	int size = se->vault->get(se->vault->context, (uint8_t *)out, sizeof(*out),
				  ETCH_SE05X_VAULT_ITEM);

	if (size < 0) {
		return size;
	}
	return size == sizeof(*out) && out->version == RECORD_VERSION &&
			       (out->state == PENDING || out->state == BOUND)
		       ? 0
		       : -EBADMSG;
}

static int store(struct etch_se05x *se, const struct record *record)
{
	return se->vault->set(se->vault->context, ETCH_SE05X_VAULT_ITEM, (const uint8_t *)record,
			      sizeof(*record));
}

/* The chip is only ever given keys that were read back from the vault. */
static int create(struct etch_se05x *se, struct record *out)
{
	*out = (struct record){.version = RECORD_VERSION, .state = PENDING};

	int error = se->entropy->fill(se->entropy->context, (uint8_t *)&out->secrets,
				      sizeof(out->secrets));

	if (error == 0) {
		error = store(se, out);
	}
	if (error == 0) {
		error = load(se, out);
	}
	return error == -ENOENT ? -EIO : error;
}

int etch_se05x_connect(struct etch_se05x *se)
{
	const struct etch_scp03_keys *factory;
	struct record record;

	if (se->open) {
		return 0;
	}

	int error = load(se, &record);

	if (error == 0) {
		error = etch_se05x_open(se, record.state == BOUND ? NULL : &factory, SE05X_APPLET,
					&record.secrets.keys);
	} else if (error == -ENOENT) {
		error = etch_se05x_open(se, &factory, SE05X_APPLET, NULL);
	}
	etch_wipe(&record, sizeof(record));
	return error;
}

static int rotate_keys(struct etch_se05x *se, const struct etch_scp03_keys *keys)
{
	const struct etch_scp03_keys *factory = NULL;
	uint8_t data[ETCH_SCP03_PUT_KEY_SIZE];
	uint8_t expected[ETCH_SCP03_KEY_CHECK_SIZE];
	const struct etch_apdu put_key = {
		.header = {0x80, 0xd8, SE05X_KEY_VERSION, 0x81},
		.data = data,
		.size = sizeof(data),
	};
	int result = etch_se05x_open(se, &factory, SE05X_SECURITY_DOMAIN, keys);

	if (result != 0 || factory == NULL) {
		return result;
	}
	result = etch_scp03_put_key(data, expected, SE05X_KEY_VERSION, factory, keys);
	if (result == 0) {
		result = etch_se05x_send(se, &put_key);
	}
	etch_wipe(data, sizeof(data));
	if (result < 0) {
		return result;
	}
	return result == sizeof(expected) && memcmp(se->reply, expected, result) == 0 ? 0
										      : -EBADMSG;
}

static int create_owner(struct etch_se05x *se, const struct secrets *secrets)
{
	uint8_t data[ETCH_SCP03_DATA_MAX];
	struct etch_apdu write = {.header = {0x80, 0x41, 0x07, 0x00}, .data = data};

	write.size = etch_se05x_put_id(data, CHANNEL_OWNER_ID);
	write.size += etch_tlv_put(&data[write.size], SE05X_TAG_2, secrets->password,
				   sizeof(secrets->password));

	int result = etch_se05x_send(se, &write);

	etch_wipe(data, sizeof(data));
	return result < 0 ? result : 0;
}

static int start_owner_session(struct etch_se05x *se, uint8_t out[SESSION_ID_SIZE])
{
	uint8_t data[6];
	const struct etch_apdu start =
		etch_se05x_about(data, SE05X_START_SESSION, CHANNEL_OWNER_ID);
	struct etch_span id;

	RETURN_IF_ERROR(etch_se05x_ask(se, &id, &start));
	if (id.size != SESSION_ID_SIZE) {
		return -EBADMSG;
	}
	memcpy(out, id.bytes, SESSION_ID_SIZE);
	return 0;
}

/* Sends a management command of one field, inside the applet's session. */
static int manage(struct etch_se05x *se, const uint8_t session[SESSION_ID_SIZE], uint8_t operation,
		  const uint8_t *value, size_t size)
{
	uint8_t inner[32] = {0x80, 0x04, 0x00, operation};
	uint8_t data[ETCH_SCP03_DATA_MAX];
	struct etch_apdu process = {.header = {0x80, 0x05, 0x00, 0x00}, .data = data};

	inner[4] = (uint8_t)etch_tlv_put(&inner[5], SE05X_TAG_1, value, size);
	process.size = etch_tlv_put(data, SE05X_TAG_SESSION, session, SESSION_ID_SIZE);
	process.size += etch_tlv_put(&data[process.size], SE05X_TAG_1, inner, 5U + inner[4]);

	int result = etch_se05x_send(se, &process);

	etch_wipe(inner, sizeof(inner));
	etch_wipe(data, sizeof(data));
	return result < 0 ? result : 0;
}

static bool refused(const struct etch_se05x *se)
{
	return se->status == SE05X_CONDITIONS_NOT_MET || se->status == SE05X_SECURITY_NOT_MET;
}

/* For a chip whose owner object is someone else's, such as an SE052F as NXP ships it. */
static int check_channel_required(struct etch_se05x *se)
{
	uint8_t data[6];
	const struct etch_apdu exists = etch_se05x_about(data, SE05X_EXISTS, CHANNEL_OWNER_ID);
	int result = etch_se05x_select(se, SE05X_APPLET);

	if (result != 0) {
		return result;
	}
	result = etch_se05x_send_plain(se, &exists);
	if (result >= 0) {
		return -EACCES;
	}
	return refused(se) ? 0 : result;
}

/*
 * The key's policy asks for secure messaging, but a session that anyone on the bus can set up
 * with a credential of their own would count as that. This shuts them out.
 */
static int require_channel(struct etch_se05x *se, const struct secrets *secrets)
{
	enum {
		VERIFY_PASSWORD = 0x2c,
		SET_CHANNEL_RULE = 0x52,
	};
	const uint8_t rule = CHANNEL_REQUIRED;
	uint8_t session[SESSION_ID_SIZE];

	RETURN_IF_ERROR(etch_se05x_open(se, NULL, SE05X_APPLET, &secrets->keys));

	int error = etch_se05x_find(se, CHANNEL_OWNER_ID);

	if (error == -ENOENT) {
		error = create_owner(se, secrets);
	}
	if (error == 0) {
		error = start_owner_session(se, session);
	}
	if (error == 0) {
		error = manage(se, session, VERIFY_PASSWORD, secrets->password,
			       sizeof(secrets->password));
	}
	if (error == 0) {
		error = manage(se, session, SET_CHANNEL_RULE, &rule, sizeof(rule));
	}
	return error != 0 && refused(se) ? check_channel_required(se) : error;
}

static int complete(struct etch_se05x *se, struct record *record)
{
	int error = rotate_keys(se, &record->secrets.keys);

	if (error == 0) {
		error = require_channel(se, &record->secrets);
	}
	etch_se05x_close(se);
	record->state = BOUND;
	RETURN_IF_ERROR(error);
	return store(se, record);
}

int etch_se05x_bind(struct etch_se05x *se)
{
	struct record record;

	if (se->bound || se->keep_factory_keys) {
		return 0;
	}

	int error = load(se, &record);

	if (error == -ENOENT) {
		error = create(se, &record);
	}
	if (error == 0 && record.state == PENDING) {
		error = complete(se, &record);
	}
	etch_wipe(&record, sizeof(record));
	se->bound = error == 0;
	return error;
}
