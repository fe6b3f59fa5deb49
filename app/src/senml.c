#include "senml.h"

#include <errno.h>
#include <string.h>
#include <zcbor_encode.h>

enum label {
	LABEL_NAME = 0,
	LABEL_UNIT = 1,
	LABEL_VALUE = 2,
};

#define TAG_DECIMAL_FRACTION 4
#define NESTING              3

static bool put_text(zcbor_state_t *state, enum label label, const char *text)
{
	return zcbor_int32_put(state, label) && zcbor_tstr_encode_ptr(state, text, strlen(text));
}

/* A decimal fraction is exact, which a float is not. */
static bool put_value(zcbor_state_t *state, int32_t thousandths)
{
	return zcbor_int32_put(state, LABEL_VALUE) && zcbor_tag_put(state, TAG_DECIMAL_FRACTION) &&
	       zcbor_list_start_encode(state, 2) && zcbor_int32_put(state, -3) &&
	       zcbor_int32_put(state, thousandths) && zcbor_list_end_encode(state, 2);
}

int senml_encode(uint8_t *out, size_t capacity, const char *name, const char *unit,
		 int32_t thousandths)
{
	ZCBOR_STATE_E(state, NESTING, out, capacity, 1);
	bool fits = zcbor_list_start_encode(state, 1) && zcbor_map_start_encode(state, 3) &&
		    put_text(state, LABEL_NAME, name) && put_text(state, LABEL_UNIT, unit) &&
		    put_value(state, thousandths) && zcbor_map_end_encode(state, 3) &&
		    zcbor_list_end_encode(state, 1);

	return fits ? (int)(state->payload - out) : -EMSGSIZE;
}
