#include <etch/se05x_t1.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

enum {
	FROM_HOST = 0x5a,
	FROM_CHIP = 0xa5,
	HEADER_SIZE = 3,
	CRC_SIZE = 2,
	PAYLOAD_MAX = ETCH_T1_FRAME_MAX - HEADER_SIZE - CRC_SIZE,

	I_SEQUENCE = 0x40,
	I_MORE = 0x20,
	R_BLOCK = 0x80,
	R_SEQUENCE = 0x10,
	R_BAD_CRC = 0x01,
	R_OTHER_ERROR = 0x02,
	S_BLOCK = 0xc0,
	S_RESPONSE = 0x20,
	S_RESYNC = S_BLOCK | 0x00,
	S_WAIT = S_BLOCK | 0x03,
	S_CHIP_RESET = S_BLOCK | 0x06,
	S_SOFT_RESET = S_BLOCK | 0x0f,

	/* ISO 7816-3 gives up on a block after three tries. */
	TRIES = 3,
};

struct block {
	uint8_t control;
	uint8_t size;
	const uint8_t *payload;
};

static bool is_information(uint8_t control)
{
	return (control & R_BLOCK) == 0;
}

static bool is_receipt(uint8_t control)
{
	return (control & S_BLOCK) == R_BLOCK;
}

static bool is_supervisory(uint8_t control)
{
	return (control & S_BLOCK) == S_BLOCK;
}

/* CRC-16/X-25, a byte at a time. */
static uint16_t crc(const uint8_t *bytes, size_t size)
{
	uint16_t sum = 0xffff;

	for (size_t i = 0; i < size; i++) {
		uint8_t low = (uint8_t)(sum ^ bytes[i]);

		low ^= (uint8_t)(low << 4);
		sum = (uint16_t)(sum >> 8 ^ low << 8 ^ low << 3 ^ low >> 4);
	}
	return (uint16_t)~sum;
}

static uint64_t now_ms(const struct etch_t1 *t1)
{
	return t1->clock.now_ms(t1->clock.context);
}

static bool read_bytes(struct etch_t1 *t1, size_t offset, size_t size)
{
	t1->bus.sleep_us(t1->bus.context, t1->guard_us);
	return t1->bus.read(t1->bus.context, &t1->frame[offset], size) == 0;
}

/* The time is read first, so a thread that was kept waiting still gets one more try. */
static bool pause_unless_past(struct etch_t1 *t1, uint64_t deadline_ms)
{
	if (now_ms(t1) > deadline_ms) {
		return false;
	}
	t1->bus.sleep_us(t1->bus.context, t1->poll_ms * 1000U);
	return true;
}

/* A frame that has begun is there to be read, so a NACK now is noise on the bus. */
static bool read_rest(struct etch_t1 *t1, size_t offset, size_t size)
{
	for (int tries = 0; tries < TRIES; tries++) {
		if (read_bytes(t1, offset, size)) {
			return true;
		}
	}
	return false;
}

/* A chip takes no frame while part of its own is unread. */
static void drain(struct etch_t1 *t1)
{
	(void)read_bytes(t1, 0, sizeof(t1->frame));
}

static int send_block(struct etch_t1 *t1, struct block block)
{
	uint64_t deadline_ms = now_ms(t1) + t1->block_wait_ms;
	size_t size = HEADER_SIZE + block.size;

	t1->frame[0] = FROM_HOST;
	t1->frame[1] = block.control;
	t1->frame[2] = block.size;
	if (block.size > 0) {
		memcpy(&t1->frame[HEADER_SIZE], block.payload, block.size);
	}

	uint16_t sum = crc(t1->frame, size);

	t1->frame[size] = (uint8_t)sum;
	t1->frame[size + 1] = (uint8_t)(sum >> 8);
	do {
		t1->bus.sleep_us(t1->bus.context, t1->guard_us);
		if (t1->bus.write(t1->bus.context, t1->frame, size + CRC_SIZE) == 0) {
			return 0;
		}
	} while (pause_unless_past(t1, deadline_ms));
	return -ETIMEDOUT;
}

static bool read_header(struct etch_t1 *t1)
{
	if (!read_bytes(t1, 0, HEADER_SIZE)) {
		return false;
	}
	/* NXP's own reader allows one stray byte before a frame. */
	if (t1->frame[0] != FROM_CHIP && t1->frame[1] == FROM_CHIP) {
		memmove(t1->frame, &t1->frame[1], HEADER_SIZE - 1);
		return read_rest(t1, HEADER_SIZE - 1, 1);
	}
	return t1->frame[0] == FROM_CHIP;
}

static int receive_block(struct etch_t1 *t1, struct block *out, uint64_t deadline_ms)
{
	while (!read_header(t1)) {
		if (!pause_unless_past(t1, deadline_ms)) {
			return -ETIMEDOUT;
		}
	}
	*out = (struct block){t1->frame[1], t1->frame[2], &t1->frame[HEADER_SIZE]};

	size_t end = HEADER_SIZE + out->size;

	if (out->size > PAYLOAD_MAX || !read_rest(t1, HEADER_SIZE, out->size + CRC_SIZE) ||
	    crc(t1->frame, end) != (t1->frame[end] | t1->frame[end + 1] << 8)) {
		drain(t1);
		return -EIO;
	}
	return 0;
}

static struct block receipt(const struct etch_t1 *t1, uint8_t error)
{
	return (struct block){.control = R_BLOCK | (t1->receive_sequence ? R_SEQUENCE : 0) | error};
}

static bool asks_again_for(struct block reply, struct block request)
{
	return is_receipt(reply.control) && is_information(request.control) &&
	       !(reply.control & R_SEQUENCE) == !(request.control & I_SEQUENCE);
}

static bool answers(const struct etch_t1 *t1, struct block reply, struct block request)
{
	if (is_supervisory(request.control)) {
		return reply.control == (request.control | S_RESPONSE);
	}
	if (is_information(request.control) && (request.control & I_MORE)) {
		return is_receipt(reply.control) && !asks_again_for(reply, request);
	}
	return is_information(reply.control) &&
	       !(reply.control & I_SEQUENCE) == !t1->receive_sequence;
}

/* Sends a block until its answer arrives, granting extensions and repairing damage. */
static int exchange(struct etch_t1 *t1, struct block *reply, struct block request)
{
	uint64_t limit_ms = now_ms(t1) + ETCH_T1_PATIENCE_MS;
	struct block next = request;
	uint8_t extension = 1;

	for (int failures = 0;;) {
		RETURN_IF_ERROR(send_block(t1, next));

		uint64_t deadline_ms = now_ms(t1) + (uint32_t)t1->block_wait_ms * extension;

		int error =
			receive_block(t1, reply, deadline_ms < limit_ms ? deadline_ms : limit_ms);

		if (error == 0 && answers(t1, *reply, request)) {
			return 0;
		}
		if (now_ms(t1) > limit_ms) {
			return -ETIMEDOUT;
		}
		if (error == 0 && reply->control == S_WAIT && reply->size == 1) {
			extension = reply->payload[0];
			next = (struct block){S_WAIT | S_RESPONSE, 1, &extension};
			failures = 0;
		} else if (++failures == TRIES) {
			return error != 0 ? error : -EIO;
		} else if (is_supervisory(request.control) ||
			   (error == 0 && asks_again_for(*reply, request))) {
			next = request;
		} else if (error != 0 || !is_receipt(reply->control)) {
			next = receipt(t1, error == -EIO ? R_BAD_CRC : R_OTHER_ERROR);
		}
	}
}

static uint16_t big_endian(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

/* Version and vendor, the link's parameters, a layer id, and the bus's parameters. */
static int take_parameters(struct etch_t1 *t1, struct block answer)
{
	const size_t link = 7;

	if (answer.size < link || answer.payload[link - 1] < 4) {
		return -EIO;
	}

	size_t bus = link + answer.payload[link - 1] + 2;

	if (answer.size < bus + 9 || answer.payload[bus - 1] < 9) {
		return -EIO;
	}

	uint16_t block_wait_ms = big_endian(&answer.payload[link]);
	uint16_t payload_max = big_endian(&answer.payload[link + 2]);

	if (block_wait_ms == 0 || payload_max == 0) {
		return -EIO;
	}
	t1->block_wait_ms =
		block_wait_ms < ETCH_T1_PATIENCE_MS ? block_wait_ms : ETCH_T1_PATIENCE_MS;
	t1->payload_max = payload_max < PAYLOAD_MAX ? (uint8_t)payload_max : PAYLOAD_MAX;
	t1->poll_ms = answer.payload[bus + 3] > 0 ? answer.payload[bus + 3] : 1;
	t1->guard_us = big_endian(&answer.payload[bus + 7]);
	return 0;
}

static int soft_reset(struct etch_t1 *t1)
{
	struct block answer;

	/* The SE050's own figures, until the chip has given its. */
	t1->block_wait_ms = 1000;
	t1->guard_us = 100;
	t1->poll_ms = 1;
	t1->send_sequence = false;
	t1->receive_sequence = false;
	/* NXP opens a session with these two steps, for the SE050's errata I2C.1 and I2C.2. */
	drain(t1);
	RETURN_IF_ERROR(exchange(t1, &answer, (struct block){.control = S_RESYNC}));
	RETURN_IF_ERROR(exchange(t1, &answer, (struct block){.control = S_SOFT_RESET}));
	return take_parameters(t1, answer);
}

int etch_t1_reset(struct etch_t1 *t1)
{
	/* The first try fails if the chip finishes an old command just after it is drained. */
	if (soft_reset(t1) == 0) {
		return 0;
	}
	if (t1->bus.power_cycle != NULL) {
		t1->bus.power_cycle(t1->bus.context);
	}
	return soft_reset(t1);
}

void etch_t1_restart_chip(struct etch_t1 *t1)
{
	struct block answer;

	if (t1->bus.power_cycle != NULL) {
		t1->bus.power_cycle(t1->bus.context);
	} else {
		(void)exchange(t1, &answer, (struct block){.control = S_CHIP_RESET});
	}
}

static int send_chain(struct etch_t1 *t1, struct block *reply, const uint8_t *bytes, size_t size)
{
	int error;

	do {
		bool more = size > t1->payload_max;
		struct block block = {
			.control = (t1->send_sequence ? I_SEQUENCE : 0) | (more ? I_MORE : 0),
			.size = more ? t1->payload_max : (uint8_t)size,
			.payload = bytes,
		};

		error = exchange(t1, reply, block);
		t1->send_sequence = !t1->send_sequence;
		bytes += block.size;
		size -= block.size;
	} while (error == 0 && size > 0);
	return error;
}

int etch_t1_transceive(struct etch_t1 *t1, uint8_t *buffer, size_t capacity, size_t size)
{
	struct block reply;
	size_t received = 0;
	int error = send_chain(t1, &reply, buffer, size);

	while (error == 0) {
		if (reply.size > capacity - received) {
			return -EMSGSIZE;
		}
		memcpy(&buffer[received], reply.payload, reply.size);
		received += reply.size;
		t1->receive_sequence = !t1->receive_sequence;
		if (!(reply.control & I_MORE)) {
			return (int)received;
		}
		/* A chain of empty blocks would never end. */
		error = reply.size == 0 ? -EIO : exchange(t1, &reply, receipt(t1, 0));
	}
	return error;
}
