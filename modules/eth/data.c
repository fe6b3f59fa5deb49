#include <etch/tx.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define PIECE_SIZE 136 /* Keccak's rate. */

int etch_data_read(const struct etch_data *data, uint8_t *out, size_t offset, size_t size)
{
	if (offset > data->size || size > data->size - offset) {
		return -EINVAL;
	}
	if (size == 0) {
		return 0;
	}
	if (data->read != NULL) {
		return data->read(data->context, out, offset, size);
	}
	memcpy(out, &data->bytes[offset], size);
	return 0;
}

int etch_data_absorb(struct etch_keccak *hash, const struct etch_data *data)
{
	if (data->read == NULL && data->size > 0) {
		etch_keccak_update(hash, data->bytes, data->size);
		return 0;
	}
	for (size_t offset = 0; offset < data->size;) {
		uint8_t piece[PIECE_SIZE];
		size_t size = data->size - offset < PIECE_SIZE ? data->size - offset : PIECE_SIZE;

		RETURN_IF_ERROR(etch_data_read(data, piece, offset, size));
		etch_keccak_update(hash, piece, size);
		offset += size;
	}
	return 0;
}
