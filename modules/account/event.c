#include <etch/event.h>

const char *etch_state_name(enum etch_state state)
{
	static const char *const names[] = {
		[ETCH_STATE_OFFLINE] = "offline",
		[ETCH_STATE_SYNCING] = "syncing",
		[ETCH_STATE_READY] = "ready",
		[ETCH_STATE_NO_FUNDS] = "no-funds",
		[ETCH_STATE_OVER_CEILING] = "over-ceiling",
		[ETCH_STATE_OVER_BUDGET] = "over-budget",
		[ETCH_STATE_REFUSED] = "refused",
		[ETCH_STATE_FAULT] = "fault",
		[ETCH_STATE_RETIRED] = "retired",
		[ETCH_STATE_UNPROVISIONED] = "unprovisioned",
	};

	return (size_t)state < sizeof(names) / sizeof(names[0]) ? names[state] : "unknown";
}
