/* Written by `etch bindgen`. To change it, run that again. */
/* clang-format off */
#ifndef SURVEY_BINDINGS_H
#define SURVEY_BINDINGS_H

#include <etch/abi.h>
#include <etch/typed_data.h>

struct survey_int16_array {
	const int16_t *items;
	size_t count;
};

struct survey_probe {
	struct etch_data name;
	struct survey_int16_array centi_celsius;
};

struct survey_probe_array {
	const struct survey_probe *items;
	size_t count;
};

struct survey_report_args {
	struct etch_data site;
	struct survey_probe_array probes;
	struct etch_data notes[2];
};

static const struct etch_abi_type survey_type_string = {
	.kind = ETCH_ABI_BYTES,
	.size = sizeof(struct etch_data),
};

static const struct etch_abi_type survey_type_int16 = {
	.kind = ETCH_ABI_INT,
	.size = sizeof(int16_t),
	.length = 2,
};

static const struct etch_abi_type survey_type_int16_array = {
	.kind = ETCH_ABI_ARRAY,
	.size = sizeof(struct survey_int16_array),
	.item = &survey_type_int16,
};

static const struct etch_abi_field survey_fields_probe[] = {
	{&survey_type_string, offsetof(struct survey_probe, name)},
	{&survey_type_int16_array, offsetof(struct survey_probe, centi_celsius)},
};

static const struct etch_abi_type survey_type_probe = {
	.kind = ETCH_ABI_TUPLE,
	.size = sizeof(struct survey_probe),
	.length = 2,
	.fields = survey_fields_probe,
};

static const struct etch_abi_type survey_type_probe_array = {
	.kind = ETCH_ABI_ARRAY,
	.size = sizeof(struct survey_probe_array),
	.item = &survey_type_probe,
};

static const struct etch_abi_type survey_type_bytes = {
	.kind = ETCH_ABI_BYTES,
	.size = sizeof(struct etch_data),
};

static const struct etch_abi_type survey_type_bytes_x2 = {
	.kind = ETCH_ABI_FIXED_ARRAY,
	.size = sizeof(struct etch_data [2]),
	.length = 2,
	.item = &survey_type_bytes,
};

static const struct etch_abi_field survey_fields_report_args[] = {
	{&survey_type_string, offsetof(struct survey_report_args, site)},
	{&survey_type_probe_array, offsetof(struct survey_report_args, probes)},
	{&survey_type_bytes_x2, offsetof(struct survey_report_args, notes)},
};

static const struct etch_abi_type survey_type_report_args = {
	.kind = ETCH_ABI_TUPLE,
	.size = sizeof(struct survey_report_args),
	.length = 3,
	.fields = survey_fields_report_args,
};

/** report(string,(string,int16[])[],bytes[2]), 0xd8079fb5. Fails as etch_abi_encode() does. */
static inline int survey_encode_report(
	struct etch_abi_encoder *encoder,
	struct etch_data *out,
	const struct survey_report_args *args)
{
	static const uint8_t selector[] = {0xd8, 0x07, 0x9f, 0xb5};
	const struct etch_span code = {selector, sizeof(selector)};

	return etch_abi_encode(encoder, out, code, &survey_type_report_args, args);
}

#endif
