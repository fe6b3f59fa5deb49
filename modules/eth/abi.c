#include "abi_value.h"

#include <etch/big_endian.h>
#include <etch/error.h>

#include <errno.h>

static size_t padding(size_t size)
{
	return -size % ABI_WORD_SIZE;
}

static int32_t measure_bytes(const struct etch_data *data)
{
	if (data->size > 0 && data->bytes == NULL && data->read == NULL) {
		return -EINVAL;
	}
	return data->size > ETCH_TX_SIZE_MAX
		       ? -EMSGSIZE
		       : (int32_t)(ABI_WORD_SIZE + data->size + padding(data->size));
}

/* Checks a value, and returns the size of its encoding or an errno. */
static int32_t measure(struct abi_value value, size_t depth)
{
	struct etch_abi_level level;

	if (value.type->kind == ETCH_ABI_BYTES) {
		return measure_bytes(value.at);
	}
	if (!abi_has_members(value.type)) {
		uint8_t word[ABI_WORD_SIZE];

		RETURN_IF_ERROR(etch_abi_word(word, value));
		return ABI_WORD_SIZE;
	}
	if (depth == ETCH_ABI_DEPTH || etch_abi_open(&level, value) != 0) {
		return -EINVAL;
	}

	int32_t size = value.type->kind == ETCH_ABI_ARRAY ? ABI_WORD_SIZE : 0;

	for (size_t i = 0; i < level.count; i++) {
		struct abi_value member = etch_abi_member(&level, i);
		int32_t part = measure(member, depth + 1);

		if (part < 0) {
			return part;
		}
		size += part + (etch_abi_is_dynamic(member.type) ? ABI_WORD_SIZE : 0);
		if (size > ETCH_TX_SIZE_MAX) {
			return -EMSGSIZE;
		}
	}
	return size;
}

static void give(struct etch_abi_encoder *encoder, const uint8_t *bytes, size_t size)
{
	encoder->piece = (struct etch_data){.bytes = bytes, .size = size};
}

static void give_number(struct etch_abi_encoder *encoder, size_t number)
{
	memset(encoder->word, 0, ABI_WORD_SIZE);
	etch_put_be32(&encoder->word[ABI_WORD_SIZE - sizeof(uint32_t)], (uint32_t)number);
	give(encoder, encoder->word, ABI_WORD_SIZE);
}

static int descend(struct etch_abi_encoder *encoder, struct abi_value value)
{
	struct etch_abi_level *level = &encoder->levels[encoder->depth];

	if (encoder->depth == ETCH_ABI_DEPTH || etch_abi_open(level, value) != 0) {
		return -EINVAL;
	}
	encoder->depth++;
	/* Offsets count from the first head, and a static member's head may be many words. */
	for (size_t i = 0; i < level->count; i++) {
		struct abi_value member = etch_abi_member(level, i);

		level->tail += etch_abi_is_dynamic(member.type)
				       ? ABI_WORD_SIZE
				       : (size_t)measure(member, encoder->depth);
	}
	if (value.type->kind == ETCH_ABI_ARRAY) {
		give_number(encoder, level->count);
	}
	return 0;
}

static int enter(struct etch_abi_encoder *encoder, struct abi_value value)
{
	if (abi_has_members(value.type)) {
		return descend(encoder, value);
	}
	if (value.type->kind == ETCH_ABI_BYTES) {
		encoder->body = value.at;
		encoder->padding = padding(encoder->body->size);
		give_number(encoder, encoder->body->size);
		return 0;
	}
	give(encoder, encoder->word, ABI_WORD_SIZE);
	return etch_abi_word(encoder->word, value);
}

static int next_member(struct etch_abi_encoder *encoder)
{
	struct etch_abi_level *level = &encoder->levels[encoder->depth - 1];

	if (level->step == 2 * level->count) {
		encoder->depth--;
		return 0;
	}

	bool in_head = level->step < level->count;
	struct abi_value member = etch_abi_member(level, level->step++ % level->count);
	bool dynamic = etch_abi_is_dynamic(member.type);

	if (in_head && dynamic) {
		give_number(encoder, level->tail);
		level->tail += (size_t)measure(member, encoder->depth);
		return 0;
	}
	return in_head || dynamic ? enter(encoder, member) : 0;
}

/* Moves to the next piece, which may be empty. */
static int advance(struct etch_abi_encoder *encoder)
{
	static const uint8_t zeros[ABI_WORD_SIZE];

	encoder->start += encoder->piece.size;
	encoder->piece.size = 0;
	if (encoder->body != NULL) {
		encoder->piece = *encoder->body;
		encoder->body = NULL;
	} else if (encoder->padding > 0) {
		give(encoder, zeros, encoder->padding);
		encoder->padding = 0;
	} else {
		/* The end comes early only if the value has shrunk since it was measured. */
		return encoder->depth > 0 ? next_member(encoder) : -EINVAL;
	}
	return 0;
}

static int restart(struct etch_abi_encoder *encoder)
{
	encoder->start = encoder->padding = encoder->depth = 0;
	encoder->body = NULL;
	give(encoder, encoder->prefix.bytes, encoder->prefix.size);
	return descend(encoder, (struct abi_value){encoder->type, encoder->value});
}

static int read_encoding(void *context, uint8_t *out, size_t offset, size_t size)
{
	struct etch_abi_encoder *encoder = context;
	int error = offset < encoder->start ? restart(encoder) : 0;

	while (error == 0 && size > 0) {
		size_t skipped = offset - encoder->start;

		if (skipped >= encoder->piece.size) {
			error = advance(encoder);
			continue;
		}

		size_t left = encoder->piece.size - skipped;
		size_t taken = size < left ? size : left;

		error = etch_data_read(&encoder->piece, out, skipped, taken);
		out += taken;
		offset += taken;
		size -= taken;
	}
	if (error != 0) {
		encoder->start = SIZE_MAX;
	}
	return error;
}

int etch_abi_encode(struct etch_abi_encoder *encoder, struct etch_data *out,
		    struct etch_span prefix, const struct etch_abi_type *type, const void *value)
{
	int32_t size = type->kind == ETCH_ABI_TUPLE ? measure((struct abi_value){type, value}, 0)
						    : -EINVAL;

	if (size < 0 || prefix.size > (size_t)(ETCH_TX_SIZE_MAX - size)) {
		return size < 0 ? size : -EMSGSIZE;
	}
	encoder->prefix = prefix;
	encoder->type = type;
	encoder->value = value;
	*out = (struct etch_data){
		.size = prefix.size + (size_t)size, .read = read_encoding, .context = encoder};
	return restart(encoder);
}
