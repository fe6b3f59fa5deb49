/* The chip's card manager: selection, SCP03 and its keys. */
#include "model_curve.h"
#include "se05x_parts.h"

#include <mbedtls/aes.h>
#include <mbedtls/cmac.h>
#include <string.h>

enum {
	ENC,
	MAC,
	DEK,
	KEY_VERSION = 0x0b,
};

static const struct {
	uint8_t select_reply[7];
	uint8_t keys[3][17];
} variants[] = {
	[MODEL_SE050C] = {{3, 1, 1, 0x6f, 0xff, 0x01, 0x0b},
			  {"\xbd\x1d\xe2\x0a\x81\xea\xb2\xbf\x3b\x70\x9a\x9d\x69\xa3\x12\x54",
			   "\x9a\x76\x1b\x8d\xba\x6b\xed\xf2\x27\x41\xe4\x5d\x8d\x42\x36\xf5",
			   "\x9b\x99\x3b\x60\x0f\x1c\x64\xf5\xad\xc0\x63\x19\x2a\x96\xc9\x47"}},
	[MODEL_SE051C] = {{7, 2, 0, 0x3f, 0xff, 0xff, 0xff},
			  {"\xbf\xc2\xdb\xe1\x82\x8e\x03\x5d\x3e\x7f\xa3\x6b\x90\x2a\x05\xc6",
			   "\xbe\xf8\x5b\xd7\xba\x04\x97\xd6\x28\x78\x1c\xe4\x7b\x18\x8c\x96",
			   "\xd8\x73\xf3\x16\xbe\x29\x7f\x2f\xc9\xc0\xe4\x5f\x54\x71\x06\x99"}},
	[MODEL_SE052F] = {{7, 2, 0x16, 0x26, 0xf2, 0xff, 0xff},
			  {"\x3a\xe4\x41\xc7\x47\xe3\x2e\xbc\x16\xb3\xbb\x2d\x84\x3c\x6d\xd8",
			   "\x6c\x18\xf3\xd0\x8f\xee\x1c\xb9\x6a\x3c\x8d\xe5\xd3\x53\x8a\xaa",
			   "\xb0\xe6\xa5\x69\x7d\xbd\x92\x92\x43\xa4\x82\xcf\x9e\x4d\x65\x22"}},
	[MODEL_SE050B] = {.select_reply = {3, 1, 1, 0x67, 0xf0, 0x01, 0x0b}},
};

void se05x_model_init(struct se05x_model *model, enum se05x_variant variant, uint64_t seed)
{
	memset(model, 0, sizeof(*model));
	model->variant = variant;
	model->host_block_max = 254;
	model->chip_block_max = 254;
	model->memory.random = seed;
	for (int i = ENC; i <= DEK; i++) {
		memcpy(model->memory.channel_keys[i], variants[variant].keys[i], 16);
	}
	if (variant == MODEL_SE052F) {
		model->memory.channel_required = true;
		model->memory.password_size = sizeof(model->memory.password);
	}
}

static void cmac(uint8_t out[16], const uint8_t *key, const uint8_t first[16], const uint8_t *rest,
		 size_t size)
{
	uint8_t message[16 + SE05X_MODEL_APDU_MAX];

	memcpy(message, first, 16);
	memcpy(&message[16], rest, size);
	mbedtls_cipher_cmac(mbedtls_cipher_info_from_type(MBEDTLS_CIPHER_AES_128_ECB), key, 128,
			    message, 16 + size, out);
}

static void aes(uint8_t out[16], int direction, const uint8_t *key, const uint8_t in[16])
{
	mbedtls_aes_context cipher;

	mbedtls_aes_init(&cipher);
	(direction == MBEDTLS_AES_ENCRYPT ? mbedtls_aes_setkey_enc
					  : mbedtls_aes_setkey_dec)(&cipher, key, 128);
	mbedtls_aes_crypt_ecb(&cipher, direction, in, out);
	mbedtls_aes_free(&cipher);
}

/* In CBC mode. Commands are decrypted, and replies encrypted. */
static void crypt_data(const struct se05x_channel *channel, uint8_t *out, int direction,
		       const uint8_t *in, size_t size)
{
	bool reply = direction == MBEDTLS_AES_ENCRYPT;
	uint8_t block[16] = {reply ? 0x80 : 0};
	uint8_t iv[16];

	for (int i = 0; i < 4; i++) {
		block[15 - i] = (uint8_t)(channel->counter >> 8 * i);
	}
	aes(iv, MBEDTLS_AES_ENCRYPT, channel->enc, block);
	for (size_t at = 0; at < size; at += 16) {
		for (int i = 0; i < 16; i++) {
			block[i] = in[at + i] ^ (reply ? iv[i] : 0);
		}
		aes(&out[at], direction, channel->enc, block);
		for (int i = 0; i < 16; i++) {
			out[at + i] ^= reply ? 0 : iv[i];
		}
		memcpy(iv, reply ? &out[at] : &in[at], 16);
	}
}

static void derive(const struct se05x_channel *channel, uint8_t out[16], const uint8_t *key,
		   uint8_t constant, uint8_t bits)
{
	cmac(out, key, (const uint8_t[16]){[11] = constant, [14] = bits, [15] = 1},
	     channel->challenges, 16);
}

bool se05x_parse(struct se05x_command *out, const uint8_t *apdu, size_t size)
{
	if (size < 4) {
		return false;
	}

	bool extended = size > 5 && apdu[4] == 0;
	size_t start = extended ? 7 : 5;

	*out = (struct se05x_command){.header = se05x_word(apdu) & ~0x04000000U,
				      .data.at = apdu,
				      .secure = apdu[0] & 0x04};
	if (size <= start) {
		return size == start || size == 4;
	}
	out->data = (struct se05x_bytes){&apdu[start], extended ? apdu[5] << 8 | apdu[6] : apdu[4]};

	size_t end = start + out->data.size;

	return size == end || size == end + (extended ? 2 : 1);
}

static bool equals(struct se05x_bytes bytes, const void *expected, size_t size)
{
	return bytes.size == size && memcmp(bytes.at, expected, size) == 0;
}

static enum se05x_status select_target(struct se05x_model *model, struct se05x_reply *reply,
				       struct se05x_bytes name)
{
	memset(&model->channel, 0, sizeof(model->channel));
	if (equals(name, "\xa0\0\0\x03\x96\x54\x53\0\0\0\x01\x03\0\0\0\0", 16)) {
		model->channel.selected = SE05X_APPLET_SELECTED;
		memcpy(reply->data, variants[model->variant].select_reply, reply->size = 7);
	} else if (equals(name, "\xd2\x76\0\0\x85\x30\x4a\x43\x4f\x90\x03", 11)) {
		model->channel.selected = SE05X_DOMAIN_SELECTED;
		memcpy(reply->data, "\x6f\x0d\x84\x0b", 4);
		memcpy(&reply->data[4], name.at, name.size);
		reply->size = 4 + name.size;
	} else {
		return SW_NOT_FOUND;
	}
	return SW_OK;
}

static enum se05x_status initialize_update(struct se05x_model *model, struct se05x_reply *reply,
					   struct se05x_command command)
{
	struct se05x_channel *channel = &model->channel;
	uint8_t cryptogram[16];

	if ((command.header & 0xffff) != KEY_VERSION << 8) {
		return SW_NO_SUCH_KEY;
	}
	if (command.data.size != 8) {
		return SW_WRONG_LENGTH;
	}
	memcpy(channel->challenges, command.data.at, 8);
	model_random(&model->memory.random, &channel->challenges[8], 8);
	derive(channel, channel->enc, model->memory.channel_keys[ENC], 4, 128);
	derive(channel, channel->mac, model->memory.channel_keys[MAC], 6, 128);
	derive(channel, channel->reply_mac, model->memory.channel_keys[MAC], 7, 128);
	derive(channel, cryptogram, channel->mac, 0, 64);
	memset(channel->chain, 0, sizeof(channel->chain));
	channel->counter = 0;
	channel->state = SE05X_CHALLENGED;

	memcpy(&reply->data[10], (const uint8_t[]){KEY_VERSION, 0x03, 0x60}, 3);
	memcpy(&reply->data[13], &channel->challenges[8], 8);
	memcpy(&reply->data[21], cryptogram, 8);
	reply->size = model->variant == MODEL_SE050C ? 29 : 32;
	return SW_OK;
}

/* Takes the MAC off the data. */
static bool check_mac(struct se05x_channel *channel, struct se05x_command *command,
		      const uint8_t *apdu)
{
	if (command->data.size < 8) {
		return false;
	}
	command->data.size -= 8;

	const uint8_t *mac = &command->data.at[command->data.size];

	cmac(channel->chain, channel->mac, channel->chain, apdu, mac - apdu);
	return memcmp(mac, channel->chain, 8) == 0;
}

static enum se05x_status external_authenticate(struct se05x_model *model,
					       struct se05x_command command, const uint8_t *apdu)
{
	struct se05x_channel *channel = &model->channel;
	uint8_t cryptogram[16];

	derive(channel, cryptogram, channel->mac, 1, 64);
	if (channel->state != SE05X_CHALLENGED || !check_mac(channel, &command, apdu) ||
	    !equals(command.data, cryptogram, 8)) {
		model->violation = "the host never fails to authenticate";
		channel->state = SE05X_PLAIN;
		return SW_SECURITY;
	}
	channel->state = SE05X_SECURE;
	return SW_OK;
}

static enum se05x_status put_key(struct se05x_model *model, struct se05x_reply *reply,
				 struct se05x_command command)
{
	uint8_t keys[3][16];
	uint8_t ones[16];
	uint8_t check[16];

	if (command.header != 0x80d80b81 || !command.secure) {
		return command.secure ? SW_UNKNOWN_COMMAND : SW_SECURITY;
	}
	if (command.data.size != 1 + 3 * 23 || command.data.at[0] != KEY_VERSION) {
		return SW_BAD_DATA;
	}
	memset(ones, 1, sizeof(ones));
	reply->data[reply->size++] = KEY_VERSION;
	for (int i = ENC; i <= DEK; i++) {
		const uint8_t *field = &command.data.at[1 + 23 * i];

		aes(keys[i], MBEDTLS_AES_DECRYPT, model->memory.channel_keys[DEK], &field[3]);
		aes(check, MBEDTLS_AES_ENCRYPT, keys[i], ones);
		if (memcmp(field, "\x88\x11\x10", 3) != 0 || field[19] != 3 ||
		    memcmp(&field[20], check, 3) != 0) {
			return SW_BAD_DATA;
		}
		memcpy(&reply->data[reply->size], check, 3);
		reply->size += 3;
	}
	memcpy(model->memory.channel_keys, keys, sizeof(keys));
	model->key_changes++;
	return SW_OK;
}

static enum se05x_status dispatch(struct se05x_model *model, struct se05x_reply *reply,
				  struct se05x_command command)
{
	return model->channel.selected == SE05X_DOMAIN_SELECTED
		       ? put_key(model, reply, command)
		       : se05x_run_applet(model, reply, command);
}

static bool decrypt(struct se05x_model *model, uint8_t *plain, struct se05x_bytes *data)
{
	model->channel.counter += data->size > 0 || model->variant != MODEL_SE050C;
	if (data->size == 0 || data->size % 16 != 0) {
		return data->size == 0;
	}
	crypt_data(&model->channel, plain, MBEDTLS_AES_DECRYPT, data->at, data->size);
	data->at = plain;
	for (int padding = 0; padding < 16; padding++) {
		if (plain[--data->size] != 0) {
			return plain[data->size] == 0x80;
		}
	}
	return false;
}

static void protect(struct se05x_model *model, struct se05x_reply *reply)
{
	const struct se05x_channel *channel = &model->channel;
	uint8_t mac[16];

	if (reply->size > 0) {
		reply->data[reply->size] = 0x80;
		reply->size += 16 - reply->size % 16;
		crypt_data(channel, reply->data, MBEDTLS_AES_ENCRYPT, reply->data, reply->size);
	}
	reply->data[reply->size] = SW_OK >> 8;
	cmac(mac, channel->reply_mac, channel->chain, reply->data, reply->size + 2);
	memcpy(&reply->data[reply->size], mac, 8);
	reply->size += 8;
	reply->data[0] ^= se05x_strikes(model, SE05X_FORGED_REPLY);
}

static enum se05x_status run_protected(struct se05x_model *model, struct se05x_reply *reply,
				       struct se05x_command command, const uint8_t *apdu)
{
	uint8_t plain[SE05X_MODEL_APDU_MAX];

	if (model->channel.state != SE05X_SECURE || !command.secure ||
	    !check_mac(&model->channel, &command, apdu) || !decrypt(model, plain, &command.data)) {
		model->channel.state = SE05X_PLAIN;
		return SW_SECURITY;
	}

	enum se05x_status status = se05x_strikes(model, SE05X_ERROR_STATUS)
					   ? SW_CONDITIONS
					   : dispatch(model, reply, command);

	if (status == SW_OK) {
		protect(model, reply);
	}
	return status;
}

static enum se05x_status run(struct se05x_model *model, struct se05x_reply *reply,
			     const uint8_t *apdu, size_t size)
{
	struct se05x_command command;

	if (!se05x_parse(&command, apdu, size)) {
		return SW_WRONG_LENGTH;
	}
	if (command.header == 0x00a40400) {
		return select_target(model, reply, command.data);
	}
	if (model->channel.selected == SE05X_NOTHING_SELECTED) {
		return SW_UNKNOWN_COMMAND;
	}
	if (command.header >> 16 == 0x8050) {
		return initialize_update(model, reply, command);
	}
	if (command.header == 0x80823300) {
		return external_authenticate(model, command, apdu);
	}
	if (command.secure || model->channel.state != SE05X_PLAIN) {
		return run_protected(model, reply, command, apdu);
	}
	return model->memory.channel_required ? SW_CONDITIONS : dispatch(model, reply, command);
}

size_t se05x_model_process(struct se05x_model *model, uint8_t buffer[SE05X_MODEL_APDU_MAX],
			   size_t size)
{
	struct se05x_reply reply = {0};
	enum se05x_status status = run(model, &reply, buffer, size);

	model->commands++;
	size = status == SW_OK ? reply.size : 0;
	memcpy(buffer, reply.data, size);
	buffer[size] = (uint8_t)(status >> 8);
	buffer[size + 1] = (uint8_t)status;
	return size + 2;
}
