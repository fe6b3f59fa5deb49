/* The rig's device as a Node addon, so that a simulation steps it with no process in between. */
#include "rig.h"

#include <etch/console.h>
#include <etch/packetizer.h>

#include <node_api.h>
#include <stdlib.h>
#include <string.h>

#define ARGUMENTS_MAX 5

/* As on the serial NOR flash of a logger. */
#define NOR_SECTOR_SIZE     4096
#define NOR_PENDING_SECTORS 64
#define NOR_SLOTS           256

struct call {
	napi_env env;
	napi_value arguments[ARGUMENTS_MAX];
};

static napi_env event_env;
static napi_value event_listener;
static char answer[512];

/* With no packet size, messages pass as they are. */
static struct etch_link_profile profile;
static struct etch_packetizer packetizer;

static struct call read_call(napi_env env, napi_callback_info info)
{
	struct call call = {.env = env};
	size_t count = ARGUMENTS_MAX;

	napi_get_cb_info(env, info, &count, call.arguments, NULL, NULL);
	return call;
}

static uint64_t number_at(const struct call *call, int position)
{
	int64_t value = 0;

	napi_get_value_int64(call->env, call->arguments[position], &value);
	return (uint64_t)value;
}

static napi_value number(napi_env env, double value)
{
	napi_value out;

	napi_create_double(env, value, &out);
	return out;
}

/* Only the outcomes of calls are passed on. */
static void on_event(void *context, const struct etch_event *event)
{
	(void)context;
	if (event->type == ETCH_EVENT_OUTCOME && event->is_call && event_env != NULL) {
		napi_value values[] = {number(event_env, (double)event->first),
				       number(event_env, event->outcome)};

		napi_call_function(event_env, event_listener, event_listener, 2, values, NULL);
	}
}

static void print(void *context, const char *text)
{
	(void)context;
	strncat(answer, text, sizeof(answer) - strlen(answer) - 1);
}

/* (seed, write size, batch size, window) */
static napi_value reset(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);

	rig_init((uint8_t)number_at(&call, 1), number_at(&call, 0));
	rig.config.batch_size = (uint16_t)number_at(&call, 2);
	rig.config.window = (uint8_t)number_at(&call, 3);
	rig.config.on_event = on_event;
	profile = (struct etch_link_profile){0};
	return NULL;
}

/* (sectors of readings, batch age in ms): after reset, gives the rig a real product's flash. */
static napi_value enlarge(napi_env env, napi_callback_info info)
{
	static uint8_t pending[NOR_PENDING_SECTORS * NOR_SECTOR_SIZE];
	static struct etch_slot slots[NOR_SLOTS];
	static uint8_t *readings;
	struct call call = read_call(env, info);
	uint32_t sectors = (uint32_t)number_at(&call, 0);

	free(readings);
	readings = calloc(sectors, NOR_SECTOR_SIZE);
	if (readings == NULL) {
		abort();
	}
	ram_flash_init(&rig.readings, readings, NOR_SECTOR_SIZE, sectors, 1, &rig.power);
	ram_flash_init(&rig.pending, pending, NOR_SECTOR_SIZE, NOR_PENDING_SECTORS, 1, &rig.power);
	rig.config.slots = slots;
	rig.config.slot_count = NOR_SLOTS;
	rig.config.batch_age_ms = (uint32_t)number_at(&call, 1);
	return NULL;
}

static napi_value wear(napi_env env, napi_callback_info info)
{
	const struct {
		const char *name;
		uint32_t count;
	} counts[] = {{"writes", rig.readings.writes + rig.pending.writes},
		      {"readingErases", rig.readings.erases},
		      {"pendingErases", rig.pending.erases},
		      {"vaultWrites", rig.signer.vault.writes},
		      {"bytesRead", rig.readings.bytes_read + rig.pending.bytes_read}};
	napi_value out;

	(void)info;
	napi_create_object(env, &out);
	for (size_t i = 0; i < sizeof(counts) / sizeof(counts[0]); i++) {
		napi_set_named_property(env, out, counts[i].name, number(env, counts[i].count));
	}
	return out;
}

/* (whether it woke from deep sleep, or nothing) */
static napi_value boot(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);
	int error = number_at(&call, 0) != 0 ? rig_wake() : rig_boot();

	if (error == 0 && profile.packet_size > 0) {
		rig_open_packetizer(&packetizer, &profile);
	}
	return number(env, error);
}

/* (packet size, reply time in ms, replies follow uplinks, authenticated) */
static napi_value set_profile(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);

	profile = (struct etch_link_profile){(uint16_t)number_at(&call, 0),
					     (uint32_t)number_at(&call, 1),
					     number_at(&call, 2) != 0, number_at(&call, 3) != 0};
	rig_open_packetizer(&packetizer, &profile);
	return NULL;
}

static napi_value suspend(napi_env env, napi_callback_info info)
{
	(void)info;
	return number(env, etch_notary_suspend(&rig.notary));
}

static napi_value set_time(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);

	return number(
		env, etch_notary_set_time(&rig.notary, number_at(&call, 0), ETCH_TIME_APPLICATION));
}

/* (word...): the shell's answer. */
static napi_value command(napi_env env, napi_callback_info info)
{
	static char words[ARGUMENTS_MAX][4096];
	struct call call = read_call(env, info);
	char *argv[ARGUMENTS_MAX];
	int argc = 0;
	napi_value out;

	for (; argc < ARGUMENTS_MAX &&
	       napi_get_value_string_latin1(env, call.arguments[argc], words[argc],
					    sizeof(words[0]), NULL) == napi_ok;
	     argc++) {
		argv[argc] = words[argc];
	}
	answer[0] = '\0';
	etch_console_run(&rig.notary, argc, argv, print, NULL);
	napi_create_string_latin1(env, answer, NAPI_AUTO_LENGTH, &out);
	return out;
}

static napi_value set_link(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);

	if (profile.packet_size > 0) {
		etch_packetizer_set_link(&packetizer, number_at(&call, 0) != 0 ? &profile : NULL);
	}
	etch_notary_set_link(&rig.notary, number_at(&call, 0) != 0);
	return NULL;
}

static napi_value set_clock(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);

	rig.signer.clock.now_ms = number_at(&call, 0);
	return NULL;
}

/* (message, listener, whether it is a packet) */
static napi_value receive(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);
	void *message = NULL;
	size_t size = 0;

	napi_get_buffer_info(env, call.arguments[0], &message, &size);
	event_env = env;
	event_listener = call.arguments[1];
	if (number_at(&call, 2) != 0) {
		etch_packetizer_receive(&packetizer, message, size);
	} else {
		etch_notary_receive(&rig.notary, message, size);
	}
	event_env = NULL;
	return NULL;
}

/* A message, or when to step again. */
static napi_value step(napi_env env, napi_callback_info info)
{
	uint8_t message[ETCH_PACKET_MAX];
	uint64_t wake_ms;
	size_t size = profile.packet_size > 0 ? etch_packetizer_step(&packetizer, message, &wake_ms)
					      : etch_notary_step(&rig.notary, message, &wake_ms);
	napi_value out;

	(void)info;
	if (size == 0) {
		return number(env, (double)wake_ms);
	}
	napi_create_buffer_copy(env, size, message, NULL, &out);
	return out;
}

static napi_value cut_power_in(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);

	rig.power.cut_in = (uint32_t)number_at(&call, 0);
	return NULL;
}

static napi_value is_off(napi_env env, napi_callback_info info)
{
	(void)info;
	return number(env, rig.power.off);
}

/* The first leaf that the device still keeps. */
static napi_value freed(napi_env env, napi_callback_info info)
{
	(void)info;
	return number(env, (double)rig.notary.account.pending.checkpoint.freed[ETCH_QUEUE_BATCHES]);
}

/* (0 to 2): the cells of the readings, the pending transactions or the calls, shared. */
static napi_value flash(napi_env env, napi_callback_info info)
{
	struct call call = read_call(env, info);
	const struct ram_flash *areas[] = {&rig.readings, &rig.pending, &rig.calls};
	const struct ram_flash *area = areas[number_at(&call, 0) % 3];
	napi_value out;

	napi_create_external_buffer(env, area->storage.sector_size * area->storage.sector_count,
				    area->bytes, NULL, NULL, &out);
	return out;
}

napi_value napi_register_module_v1(napi_env env, napi_value exports);

napi_value napi_register_module_v1(napi_env env, napi_value exports)
{
	static const napi_property_descriptor functions[] = {
		{.utf8name = "reset", .method = reset},
		{.utf8name = "enlarge", .method = enlarge},
		{.utf8name = "wear", .method = wear},
		{.utf8name = "boot", .method = boot},
		{.utf8name = "suspend", .method = suspend},
		{.utf8name = "setTime", .method = set_time},
		{.utf8name = "command", .method = command},
		{.utf8name = "setProfile", .method = set_profile},
		{.utf8name = "setLink", .method = set_link},
		{.utf8name = "setClock", .method = set_clock},
		{.utf8name = "receive", .method = receive},
		{.utf8name = "step", .method = step},
		{.utf8name = "cutPowerIn", .method = cut_power_in},
		{.utf8name = "isOff", .method = is_off},
		{.utf8name = "freed", .method = freed},
		{.utf8name = "flash", .method = flash},
	};

	napi_define_properties(env, exports, sizeof(functions) / sizeof(functions[0]), functions);
	return exports;
}
