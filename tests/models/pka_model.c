/* The figures here come from ST's headers and HAL, and not from the driver's. */
#include "pka_model.h"

#include "model_curve.h"

#include <string.h>

enum {
	CR = 0,
	SR = 4,
	CLRFR = 8,
	RAM = 0x400,

	EN = 1,
	START = 2,
	MODE_SHIFT = 8,
	MODE_MASK = 0x3f,
	MODE_SIGN = 0x24,
	INITOK = 1,
	BUSY = 1 << 16,
	PROCEND = 1 << 17,
	RAMERR = 1 << 19,
	ADDRERR = 1 << 20,
	OPERR = 1 << 21,

	LEFTOVER = 0x5ec2e75e,
};

enum place {
	N_BITS,
	P_BITS,
	A_SIGN,
	A,
	B,
	P,
	K,
	G_X,
	G_Y,
	HASH,
	D,
	N,
	ERROR,
	R,
	S,
	POINT_X,
	POINT_Y,
	PLACES
};

static const uint16_t places[][PLACES] = {
	{0x400, 0x404, 0x408, 0x40c, 0, 0x460, 0x508, 0x55c, 0x5b0, 0xde8, 0xe3c, 0xe94, 0xee8,
	 0x700, 0x754, 0x103c, 0x1090},
	{0x400, 0x408, 0x410, 0x418, 0x520, 0x1088, 0x12a0, 0x578, 0x470, 0xfe8, 0xf28, 0xf88,
	 0xfe0, 0x730, 0x788, 0x1400, 0x1458},
};

static bool is_v2(const struct pka_model *model)
{
	return model->bus.version == ETCH_PKA_V2;
}

static size_t ram_words(const struct pka_model *model)
{
	return is_v2(model) ? 1334 : 894;
}

static void require(struct pka_model *model, bool condition, const char *rule)
{
	if (!condition && model->violation == NULL) {
		model->violation = rule;
	}
}

static uint32_t *at(struct pka_model *model, enum place place)
{
	return &model->ram[(places[is_v2(model)][place] - RAM) / 4];
}

static bool holds(struct pka_model *model, const uint32_t *word, uint32_t value)
{
	return word[0] == value && (!is_v2(model) || word[1] == 0);
}

static const uint8_t *number(struct pka_model *model, uint8_t out[32], enum place place)
{
	const uint32_t *words = at(model, place);

	for (int i = 0; i < 32; i++) {
		out[31 - i] = (uint8_t)(words[i / 4] >> 8 * (i % 4));
	}
	require(model, holds(model, &words[8], 0), "a number ends in a word of zero");
	return out;
}

static void set_number(struct pka_model *model, enum place place, const uint8_t value[32])
{
	uint32_t *words = at(model, place);

	for (int i = 0; i < 32; i++) {
		words[7 - i / 4] = words[7 - i / 4] << 8 | value[i];
	}
}

static bool has_curve(struct pka_model *model)
{
	uint8_t value[64];

	number(model, value, G_X);
	number(model, &value[32], G_Y);
	return model_curve_has(MODEL_G, value) && holds(model, at(model, N_BITS), 256) &&
	       holds(model, at(model, P_BITS), 256) && holds(model, at(model, A_SIGN), 0) &&
	       model_curve_has(MODEL_A, number(model, value, A)) &&
	       (!is_v2(model) || model_curve_has(MODEL_B, number(model, value, B))) &&
	       model_curve_has(MODEL_P, number(model, value, P)) &&
	       model_curve_has(MODEL_N, number(model, value, N));
}

static void fill_ram(struct pka_model *model)
{
	for (size_t i = 0; i < ram_words(model); i++) {
		model->ram[i] = LEFTOVER;
	}
}

static void sign(struct pka_model *model)
{
	uint8_t hash[32], key[32], nonce[32];
	uint8_t r[32] = {0}, s[32] = {0}, point[64] = {0};

	require(model, has_curve(model), "the curve is secp256k1");

	bool done = model_curve_sign(r, s, point, number(model, hash, HASH), number(model, key, D),
				     number(model, nonce, K)) &&
		    model->fault != PKA_BAD_RESULT && model->fault != PKA_OPERATION_ERROR;

	/* The chip uses its RAM for working values, so no input survives. */
	fill_ram(model);
	point[63] ^= model->fault == PKA_GLITCHED_POINT;
	set_number(model, R, r);
	set_number(model, S, s);
	set_number(model, POINT_X, point);
	set_number(model, POINT_Y, &point[32]);
	*at(model, ERROR) = is_v2(model) ? (done ? 0xd60d : 0xcbc9) : !done;
	model->status = (model->status & ~(uint32_t)BUSY) | PROCEND;
}

static void reset(struct pka_model *model)
{
	model->control = 0;
	model->status = 0;
	model->erase_polls = 3;
}

/* Time passes only here, so a driver that polls for the result never gets one. */
static void wait(void *context, uint32_t limit_ms)
{
	struct pka_model *model = context;

	if (!(model->status & BUSY) || model->fault == PKA_NEVER_FINISHES) {
		/* Nothing happens. */
	} else if (model->fault == PKA_RESET_MIDWAY) {
		reset(model);
	} else if (model->fault == PKA_RAM_ERROR) {
		model->status |= RAMERR;
	} else if (model->fault == PKA_ADDRESS_ERROR) {
		model->status |= ADDRERR;
	} else if (model->fault == PKA_OPERATION_ERROR && is_v2(model)) {
		model->status |= OPERR;
	} else {
		sign(model);
	}
	if (!(model->status & model->control & (PROCEND | RAMERR | ADDRERR | OPERR))) {
		model->slept_ms += limit_ms;
	}
}

/* Returns NULL for a register, and for an access that the chip would ignore. */
static uint32_t *begin_access(struct pka_model *model, uint32_t offset)
{
	require(model, model->held, "the peripheral is clocked");
	require(model, offset % 4 == 0, "accesses are aligned");
	if (offset <= CLRFR) {
		return NULL;
	}

	bool inside = offset >= RAM && (offset - RAM) / 4 < ram_words(model);

	require(model, inside, "accesses stay inside the RAM");
	require(model, !(model->status & BUSY), "the RAM is left alone while busy");
	require(model, (model->control & EN) && model->start_polls == 0,
		"the RAM is used only once the peripheral has started");
	return inside && !(model->status & BUSY) ? &model->ram[(offset - RAM) / 4] : NULL;
}

static uint32_t read_word(void *context, uint32_t offset)
{
	struct pka_model *model = context;
	const uint32_t *word = begin_access(model, offset);

	if (offset == SR && model->start_polls > 0 && model->fault != PKA_NEVER_STARTS &&
	    --model->start_polls == 0) {
		model->status |= INITOK;
	}
	if (offset == CR || offset == SR) {
		return offset == CR ? model->control : model->status;
	}
	return word != NULL ? *word : 0;
}

static void write_control(struct pka_model *model, uint32_t value)
{
	if (!(value & EN)) {
		model->control = value;
		model->status &= ~(uint32_t)(BUSY | INITOK);
	} else if (model->erase_polls > 0) {
		model->erase_polls -= is_v2(model) || model->fault != PKA_NEVER_STARTS;
	} else if (!(model->control & EN)) {
		model->control = value & ~(uint32_t)START;
		model->start_polls = is_v2(model) ? 3 : 0;
	} else {
		require(model, !(model->status & BUSY), "the mode is left alone while busy");
		if (value & START) {
			require(model, (model->control >> MODE_SHIFT & MODE_MASK) == MODE_SIGN,
				"the mode is set before the start");
			require(model, !(model->status & PROCEND), "old flags are cleared");
			model->status |= BUSY;
		}
		require(model, is_v2(model) || !(value & OPERR), "reserved bits stay zero");
		model->control = value & ~(uint32_t)START;
	}
}

static void write_word(void *context, uint32_t offset, uint32_t value)
{
	struct pka_model *model = context;
	uint32_t *word = begin_access(model, offset);

	if (word != NULL) {
		*word = value;
	} else if (offset == CR) {
		write_control(model, value);
	} else if (offset == CLRFR) {
		model->status &= ~(value & (PROCEND | RAMERR | ADDRERR | OPERR));
	}
}

static int acquire(void *context)
{
	struct pka_model *model = context;

	require(model, !model->held, "each acquire has its release");
	model->held = true;
	reset(model);
	/* Harsher than the chip, which erases it: the driver must write all that it relies on. */
	if (model->fault != PKA_NEVER_STARTS) {
		fill_ram(model);
	}
	return 0;
}

static void release(void *context)
{
	struct pka_model *model = context;

	require(model, pka_model_ram_is_clear(model), "the RAM is wiped after use");
	require(model, !(model->control & EN), "the peripheral is left off");
	model->held = false;
}

bool pka_model_ram_is_clear(const struct pka_model *model)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < ram_words(model); i++) {
		bits |= model->ram[i];
	}
	return bits == 0;
}

void pka_model_init(struct pka_model *model, enum etch_pka_version version)
{
	memset(model, 0, sizeof(*model));
	model->bus = (struct etch_pka_bus){
		version, {read_word, write_word, model}, acquire, release, wait};
}
