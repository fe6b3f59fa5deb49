/*
 * Cuts the power at each write and erase of a device's life, on the firmware's own storage stack.
 * A cut really restarts the program, so nothing in RAM survives it.
 */
#include "cut_life.h"
#include "cutter.h"
#include "etch_test.h"
#include "partition.h"

#include <etch/zephyr_signer.h>

#include <zephyr/logging/log.h>
#include <zephyr/sys/reboot.h>

LOG_MODULE_REGISTER(etch);

#define SWEEP_UNDER_WAY 0x45746368

/* Each cut is repeated, since the seed decides how the cells are torn. */
#define TEARS 4

struct sweep {
	uint32_t state;
	uint32_t run;
	bool was_cut;
	struct life life;
	struct model_relay relay;
};

static struct sweep *saved_sweep(void)
{
	return (struct sweep *)&cutter_cells()[CUTTER_SIZE];
}

void cutter_power_failed(void)
{
	saved_sweep()->was_cut = true;
	saved_sweep()->relay = relay;
	sys_reboot(SYS_REBOOT_COLD);
}

static _Noreturn void start_run(uint32_t run)
{
	relay_init();
	*saved_sweep() = (struct sweep){.state = SWEEP_UNDER_WAY, .run = run, .relay = relay};
	memset(cutter_cells(), 0xff, CUTTER_SIZE);
	sys_reboot(SYS_REBOOT_COLD);
}

TEST_SUITE(power_cuts);

TEST(power_cuts, lose_and_repeat_nothing_on_the_real_storage_stack)
{
	static struct etch_storage readings;
	static struct etch_storage pending;
	static struct etch_signer signer;
	struct sweep *sweep = saved_sweep();

	if (sweep->state != SWEEP_UNDER_WAY) {
		start_run(0);
	}
	rig_init(8, sweep->run);
	relay = sweep->relay;
	rig.power.cut_in = sweep->was_cut ? 0 : 1 + sweep->run / TEARS;
	rig.config.signer = &signer;
	rig.config.entropy = &etch_zephyr_entropy;
	rig.config.readings = &readings;
	rig.config.pending = &pending;
	rig.config.calls = NULL;
	CHECK_OK(etch_partition_open(&readings, FIXED_PARTITION_ID(etch_readings_partition)));
	CHECK_OK(etch_partition_open(&pending, FIXED_PARTITION_ID(etch_pending_partition)));
	CHECK_OK(etch_zephyr_signer_open(&signer));

	live(&sweep->life);
	if (sweep->was_cut) {
		start_run(sweep->run + 1);
	}
	TC_PRINT("swept %u writes and erases\n", sweep->run / TEARS);
	sweep->state = 0;
}
