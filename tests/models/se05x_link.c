/* The chip's side of T=1 over I2C. */
#include "se05x_parts.h"

#include <errno.h>
#include <string.h>

static void complain(struct se05x_model *model, const char *rule)
{
	if (model->violation == NULL) {
		model->violation = rule;
	}
}

bool se05x_strikes(struct se05x_model *model, enum se05x_fault fault)
{
	if (model->fault != fault) {
		return false;
	}
	if (model->fault_delay > 0) {
		model->fault_delay--;
		return false;
	}
	if (model->fault_limit > 0 && --model->fault_limit == 0) {
		model->fault = SE05X_HEALTHY;
	}
	return true;
}

static uint16_t checksum(const uint8_t *bytes, size_t size)
{
	uint16_t sum = 0xffff;

	for (size_t bit = 0; bit < 8 * size; bit++) {
		sum = sum >> 1 ^ ((sum ^ bytes[bit / 8] >> bit % 8) & 1 ? 0x8408 : 0);
	}
	return sum ^ 0xffff;
}

static void offer(struct se05x_model *model, const uint8_t *block)
{
	struct se05x_link *link = &model->link;
	size_t size = 3U + block[2];
	uint16_t sum = checksum(block, size);
	uint8_t *frame = &link->output[model->stray_byte];

	link->output[0] = 0;
	memcpy(frame, block, size);
	frame[size] = (uint8_t)sum;
	frame[size + 1] = (uint8_t)(sum >> 8);
	if (se05x_strikes(model, SE05X_BAD_CRC)) {
		/* Any byte may suffer, the header's too. */
		frame[model->bus_bytes % (size + 2)] ^= 0x04;
	}
	link->output_size = model->stray_byte + size + 2;
	link->output_read = 0;
	link->busy = model->busy_polls;
}

static void send_block(struct se05x_model *model, uint8_t pcb, const uint8_t *payload, size_t size)
{
	uint8_t *block = model->link.last;

	block[0] = 0xa5;
	block[1] = pcb;
	block[2] = (uint8_t)size;
	if (size > 0) {
		memcpy(&block[3], payload, size);
	}
	offer(model, block);
}

static uint8_t receipt(const struct se05x_model *model, uint8_t error)
{
	return 0x80 | model->link.host_sequence << 4 | error;
}

static void reject(struct se05x_model *model, uint8_t error)
{
	offer(model, (const uint8_t[]){0xa5, receipt(model, error), 0});
}

static void continue_reply(struct se05x_model *model)
{
	struct se05x_link *link = &model->link;

	link->awaits_extension = link->waits > 0 || se05x_strikes(model, SE05X_ENDLESS_WAIT);
	if (link->awaits_extension) {
		link->waits -= link->waits > 0;
		send_block(model, 0xc3, (const uint8_t[]){1}, 1);
		/* A chip asks for more time only when most of its second is gone. */
		link->busy = model->fault == SE05X_ENDLESS_WAIT ? 40 : link->busy;
		return;
	}

	size_t size = link->apdu_size - link->sent;

	link->replying = size > model->chip_block_max;
	size = link->replying ? model->chip_block_max : size;
	send_block(model, link->chip_sequence << 6 | link->replying << 5, &link->apdu[link->sent],
		   size);
	link->chip_sequence = !link->chip_sequence;
	link->sent += size;
	if (!link->replying) {
		link->apdu_size = 0;
	}
}

static void take_information(struct se05x_model *model, uint8_t pcb, struct se05x_bytes payload)
{
	struct se05x_link *link = &model->link;

	if (payload.size > model->host_block_max) {
		complain(model, "blocks fit the size in the answer to reset");
	}
	if ((pcb >> 6) != link->host_sequence || link->replying || link->awaits_extension ||
	    payload.size > sizeof(link->apdu) - link->apdu_size) {
		reject(model, 2);
		return;
	}
	link->host_sequence = !link->host_sequence;
	memcpy(&link->apdu[link->apdu_size], payload.at, payload.size);
	link->apdu_size += payload.size;
	if (pcb & 0x20) {
		send_block(model, receipt(model, 0), NULL, 0);
		return;
	}

	bool protected = model->channel.state == SE05X_SECURE;

	link->resynchronised = false;
	if (model->throttled) {
		link->apdu[0] = 0x66;
		link->apdu[1] = 0xa6;
		link->apdu_size = 2;
	} else {
		link->apdu_size = se05x_model_process(model, link->apdu, link->apdu_size);
	}
	link->sent = 0;
	link->waits = model->extensions;
	if (protected && se05x_strikes(model, SE05X_RESET_MIDWAY)) {
		se05x_model_power_cycle(model);
	} else {
		continue_reply(model);
	}
}

static void take_receipt(struct se05x_model *model, uint8_t pcb)
{
	const struct se05x_link *link = &model->link;
	bool wants_next = (pcb >> 4 & 1) == link->chip_sequence;
	bool last_was_information = link->last[0] != 0 && link->last[1] < 0x80;

	if (link->replying && wants_next && !link->awaits_extension) {
		continue_reply(model);
	} else if (link->last[0] == 0 || (last_was_information && wants_next) ||
		   link->last[1] == 0xef) {
		reject(model, 2);
	} else {
		offer(model, link->last);
	}
}

static void soft_reset(struct se05x_model *model)
{
	/* The sample in the tests of Nitrokey's se05x driver. */
	uint8_t answer[] = {0x00, 0xa0, 0x00, 0x00, 0x03, 0x96, 0x04, 0x03, 0xe8, 0x00, 0xfe, 0x02,
			    0x0b, 0x03, 0xe8, 0x08, 0x01, 0x00, 0x00, 0x00, 0x00, 0x64, 0x00, 0x00,
			    0x0a, 'J',  'C',  'O',  'P',  '4',  ' ',  'A',  'T',  'P',  'O'};

	if (!model->link.resynchronised) {
		complain(model, "a session opens with a resync");
	}
	answer[10] = model->host_block_max;
	memset(&model->channel, 0, sizeof(model->channel));
	model->link = (struct se05x_link){.resynchronised = true};
	send_block(model, 0xef, answer, sizeof(answer));
}

static bool acknowledges(struct se05x_model *model)
{
	model->bus_bytes++;
	if (model->link.busy > 0) {
		model->link.busy--;
		return false;
	}
	return !se05x_strikes(model, SE05X_NACK);
}

int se05x_model_write(struct se05x_model *model, const uint8_t *bytes, size_t size)
{
	const struct se05x_link *link = &model->link;

	if (!acknowledges(model) || link->output_read < link->output_size) {
		return -EIO;
	}
	model->bus_bytes += size;
	if (size < 5 || bytes[0] != 0x5a || size != 5U + bytes[2] ||
	    checksum(bytes, size - 2) != (bytes[size - 2] | bytes[size - 1] << 8)) {
		complain(model, "frames are well formed");
		reject(model, 1);
	} else if (se05x_strikes(model, SE05X_HEARS_NOISE)) {
		reject(model, 1);
	} else if (bytes[1] < 0x80 && (bytes[1] & 0x1f) == 0) {
		take_information(model, bytes[1], (struct se05x_bytes){&bytes[3], bytes[2]});
	} else if ((bytes[1] & 0xec) == 0x80 && bytes[2] == 0) {
		take_receipt(model, bytes[1]);
	} else if (bytes[1] == 0xe3 && link->awaits_extension && bytes[2] == 1 && bytes[3] == 1) {
		continue_reply(model);
	} else if ((bytes[1] == 0xc0 || bytes[1] == 0xcf) && link->awaits_extension) {
		/* A command that is still running must be seen out first. */
		offer(model, link->last);
	} else if (bytes[1] == 0xc0 && bytes[2] == 0) {
		model->link = (struct se05x_link){.resynchronised = true};
		send_block(model, 0xe0, NULL, 0);
	} else if (bytes[1] == 0xc6 && bytes[2] == 0) {
		se05x_model_power_cycle(model);
		send_block(model, 0xe6, NULL, 0);
	} else if (bytes[1] == 0xcf && bytes[2] == 0) {
		soft_reset(model);
	} else {
		complain(model, "blocks are of a known kind");
		reject(model, 2);
	}
	return 0;
}

int se05x_model_read(struct se05x_model *model, uint8_t *out, size_t size)
{
	struct se05x_link *link = &model->link;

	if (!acknowledges(model) || link->output_read == link->output_size) {
		return -EIO;
	}
	model->bus_bytes += size;
	for (size_t i = 0; i < size; i++) {
		out[i] = link->output_read < link->output_size ? link->output[link->output_read++]
							       : 0xff;
	}
	return 0;
}

void se05x_model_power_cycle(struct se05x_model *model)
{
	model->throttled = false;
	memset(&model->link, 0, sizeof(model->link));
	memset(&model->channel, 0, sizeof(model->channel));
}
