/* NXP's applet, with room for one key pair and the owner of the channel. */
#include "model_curve.h"
#include "se05x_parts.h"

#include <string.h>

#define OWNER_ID       0x7fff0207U
#define MAY_SIGN       0x10000000U
#define MAY_READ       0x00200000U
#define MAY_GENERATE   0x00080000U
#define MAY_DELETE     0x00040000U
#define ONLY_PROTECTED 0x00020000U
#define DEFAULT_RIGHTS (MAY_SIGN | MAY_READ | MAY_GENERATE | MAY_DELETE)

enum {
	SECP256K1 = 0x10,
	ALL_PARAMETERS = 0x1f,
};

/* A field that is absent has the size 0. */
struct request {
	struct se05x_bytes session, policy, first, second, third;
	bool secure;
};

/* The applet wants the fields in order, and no others. */
static bool parse_fields(struct request *out, struct se05x_command command)
{
	static const uint8_t tags[] = {0x10, 0x11, 0x41, 0x42, 0x43};
	struct se05x_bytes *const fields[] = {&out->session, &out->policy, &out->first,
					      &out->second, &out->third};
	struct se05x_bytes rest = command.data;

	out->secure = command.secure;
	for (size_t i = 0; i < sizeof(tags); i++) {
		*fields[i] = (struct se05x_bytes){rest.at, 0};
		if (rest.size >= 2 && rest.at[0] == tags[i] && rest.at[1] < 0x80 &&
		    rest.at[1] <= rest.size - 2) {
			*fields[i] = (struct se05x_bytes){&rest.at[2], rest.at[1]};
			rest.at += 2 + fields[i]->size;
			rest.size -= 2 + fields[i]->size;
		}
	}
	return rest.size == 0;
}

static bool is_byte(struct se05x_bytes field, uint8_t value)
{
	return field.size == 1 && field.at[0] == value;
}

static uint32_t id_of(const struct request *request)
{
	return request->first.size == 4 ? se05x_word(request->first.at) : 0;
}

static bool is_old(const struct se05x_model *model)
{
	return model->variant == MODEL_SE050C;
}

static enum se05x_status answer(struct se05x_reply *reply, const void *value, size_t size)
{
	memcpy(reply->data, (const uint8_t[]){0x41, 0x82, 0, (uint8_t)size}, 4);
	memcpy(&reply->data[4], value, size);
	reply->size = 4 + size;
	return SW_OK;
}

static enum se05x_status list_curves(const struct se05x_model *model, struct se05x_reply *reply)
{
	const struct se05x_memory *memory = &model->memory;
	uint8_t list[17];

	memset(list, 1, sizeof(list));
	list[SECP256K1 - 1] += memory->curve_parameters == ALL_PARAMETERS ||
			       (memory->curve_created && model->lists_unfinished_curve);
	return answer(reply, list, sizeof(list));
}

static enum se05x_status create_curve(struct se05x_model *model, const struct request *request)
{
	if (!is_byte(request->first, SECP256K1)) {
		return SW_BAD_DATA;
	}
	if (model->memory.curve_created && !is_old(model)) {
		return SW_CONDITIONS;
	}
	model->memory.curves_erased += model->memory.curve_parameters == ALL_PARAMETERS;
	model->memory.curve_created = true;
	model->memory.curve_parameters = 0;
	return SW_OK;
}

static enum se05x_status set_parameter(struct se05x_model *model, const struct request *request)
{
	struct se05x_bytes value = request->third;

	if (!model->memory.curve_created || !is_byte(request->first, SECP256K1)) {
		return SW_CONDITIONS;
	}
	for (enum model_parameter which = MODEL_A; which <= MODEL_P; which++) {
		bool point = which == MODEL_G;
		uint8_t id = 1 << which;

		if (is_byte(request->second, id) && value.size == (point ? 65U : 32U) &&
		    (!point || value.at[0] == 4) && model_curve_has(which, &value.at[point])) {
			bool repeated = model->memory.curve_parameters & id;

			model->memory.curve_parameters |= id;
			return repeated && !is_old(model) ? SW_CONDITIONS : SW_OK;
		}
	}
	return SW_BAD_DATA;
}

static enum se05x_status check_use(const struct se05x_model *model, const struct request *request,
				   uint32_t right)
{
	const struct se05x_memory *memory = &model->memory;

	if (memory->key_id == 0 || id_of(request) != memory->key_id) {
		return SW_CONDITIONS;
	}
	if (!(memory->key_rights & right) ||
	    ((memory->key_rights & ONLY_PROTECTED) && !request->secure)) {
		return SW_POLICY;
	}
	return SW_OK;
}

static enum se05x_status generate(struct se05x_model *model, const struct request *request)
{
	struct se05x_memory *memory = &model->memory;
	struct se05x_bytes policy = request->policy;
	uint32_t id = id_of(request);

	if (id == 0 || id > 0x7bffffff || !is_byte(request->second, SECP256K1) ||
	    (policy.size != 0 &&
	     (policy.size != 9 || policy.at[0] != 8 || se05x_word(&policy.at[1]) != 0))) {
		return SW_BAD_DATA;
	}
	if (memory->curve_parameters != ALL_PARAMETERS) {
		return SW_CONDITIONS;
	}
	if (memory->key_id == 0) {
		memory->key_id = id;
		memory->key_rights = policy.size > 0 ? se05x_word(&policy.at[5]) : DEFAULT_RIGHTS;
	} else if (check_use(model, request, MAY_GENERATE) != SW_OK) {
		return id == memory->key_id ? SW_POLICY : SW_MEMORY_FULL;
	}
	model_random(&memory->random, memory->key, sizeof(memory->key));
	memory->keys_made++;
	return model_curve_multiply(memory->public_key, memory->key) ? SW_OK : SW_CONDITIONS;
}

static enum se05x_status read_key(const struct se05x_model *model, struct se05x_reply *reply,
				  const struct request *request)
{
	enum se05x_status status = check_use(model, request, MAY_READ);
	uint8_t point[65] = {4};

	memcpy(&point[1], model->memory.public_key, 64);
	return status != SW_OK ? status : answer(reply, point, sizeof(point));
}

static size_t put_integer(uint8_t *out, const uint8_t value[32])
{
	size_t size = 32;

	while (size > 1 && value[32 - size] == 0) {
		size--;
	}

	size_t sign = value[32 - size] >> 7;

	memcpy(out, (const uint8_t[]){0x02, (uint8_t)(sign + size), 0}, 3);
	memcpy(&out[2 + sign], &value[32 - size], size);
	return 2 + sign + size;
}

static enum se05x_status sign(struct se05x_model *model, struct se05x_reply *reply,
			      const struct request *request)
{
	enum se05x_status status = check_use(model, request, MAY_SIGN);
	uint8_t nonce[32], r[32], s[32], point[64];
	uint8_t der[72] = {0x30};
	size_t size = 2;

	if (status != SW_OK) {
		return status;
	}
	model_random(&model->memory.random, nonce, sizeof(nonce));
	if (!is_byte(request->second, 0x21) || request->third.size != 32 ||
	    model->memory.curve_parameters != ALL_PARAMETERS ||
	    !model_curve_sign(r, s, point, request->third.at, model->memory.key, nonce)) {
		return SW_CONDITIONS;
	}
	size += put_integer(&der[size], r);
	size += put_integer(&der[size], s);
	der[1] = (uint8_t)(size - 2);
	return answer(reply, der, size - se05x_strikes(model, SE05X_BAD_DER));
}

static enum se05x_status exists(const struct se05x_model *model, struct se05x_reply *reply,
				uint32_t id)
{
	bool present =
		id == OWNER_ID ? model->memory.password_size > 0 : id == model->memory.key_id;

	return id == 0 ? SW_BAD_DATA : answer(reply, present ? "\x01" : "\x02", 1);
}

static enum se05x_status delete_key(struct se05x_model *model, const struct request *request)
{
	enum se05x_status status = check_use(model, request, MAY_DELETE);

	if (status == SW_OK) {
		model->memory.key_id = 0;
	}
	return status;
}

static enum se05x_status write_owner(struct se05x_memory *memory, const struct request *request)
{
	struct se05x_bytes password = request->second;

	if (id_of(request) != OWNER_ID || password.size < 4 || password.size > 16) {
		return SW_BAD_DATA;
	}
	if (memory->password_size > 0) {
		return SW_CONDITIONS;
	}
	memcpy(memory->password, password.at, password.size);
	memory->password_size = (uint8_t)password.size;
	return SW_OK;
}

static enum se05x_status create_session(struct se05x_model *model, struct se05x_reply *reply,
					uint32_t id)
{
	struct se05x_channel *channel = &model->channel;

	if (id != OWNER_ID || model->memory.password_size == 0 || channel->has_session) {
		return SW_CONDITIONS;
	}
	channel->has_session = true;
	model_random(&model->memory.random, channel->session, sizeof(channel->session));
	return answer(reply, channel->session, sizeof(channel->session));
}

static enum se05x_status run_in_session(struct se05x_model *model, const struct request *outer)
{
	struct se05x_channel *channel = &model->channel;
	struct se05x_memory *memory = &model->memory;
	struct se05x_command command;
	struct request request;

	if (!channel->has_session || outer->session.size != sizeof(channel->session) ||
	    memcmp(outer->session.at, channel->session, sizeof(channel->session)) != 0) {
		return SW_CONDITIONS;
	}
	if (!se05x_parse(&command, outer->first.at, outer->first.size) ||
	    !parse_fields(&request, command)) {
		return SW_BAD_DATA;
	}
	if (command.header == 0x8004002c) {
		channel->session_verified =
			request.first.size == memory->password_size &&
			memcmp(request.first.at, memory->password, memory->password_size) == 0;
		return channel->session_verified ? SW_OK : SW_CONDITIONS;
	}
	if (command.header == 0x80040052 && channel->session_verified) {
		memory->channel_required = is_byte(request.first, 1);
		return SW_OK;
	}
	return SW_CONDITIONS;
}

enum se05x_status se05x_run_applet(struct se05x_model *model, struct se05x_reply *reply,
				   struct se05x_command command)
{
	struct request request;

	if (!parse_fields(&request, command)) {
		return SW_BAD_DATA;
	}
	switch (command.header) {
	case 0x80020b25:
		return list_curves(model, reply);
	case 0x80010b04:
		return create_curve(model, &request);
	case 0x80010b40:
		return set_parameter(model, &request);
	case 0x80016100:
		return generate(model, &request);
	case 0x80020000:
		return read_key(model, reply, &request);
	case 0x80030c09:
		return sign(model, reply, &request);
	case 0x80040027:
		return exists(model, reply, id_of(&request));
	case 0x80040028:
		return delete_key(model, &request);
	case 0x80410700:
		return write_owner(&model->memory, &request);
	case 0x8004001b:
		return create_session(model, reply, id_of(&request));
	case 0x80050000:
		return run_in_session(model, &request);
	default:
		return SW_UNKNOWN_COMMAND;
	}
}
