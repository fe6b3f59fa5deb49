#include "cutter.h"
#include "rig.h"

#include <zephyr/drivers/flash.h>
#include <zephyr/drivers/flash/flash_simulator.h>

static const struct device *const simulator = DEVICE_DT_GET(DT_NODELABEL(flashcontroller0));

uint8_t *cutter_cells(void)
{
	size_t size;

	return flash_simulator_get_memory(simulator, &size);
}

static void tear_if_due(off_t offset, const void *target, size_t size)
{
	if (size > 0 && power_fails(&rig.power)) {
		power_tear(&rig.power, &cutter_cells()[offset], target, size);
		cutter_power_failed();
	}
}

static int pass_read(const struct device *device, off_t offset, void *out, size_t size)
{
	return flash_read(simulator, offset, out, size);
}

static int cut_write(const struct device *device, off_t offset, const void *bytes, size_t size)
{
	tear_if_due(offset, bytes, size);
	return flash_write(simulator, offset, bytes, size);
}

static int cut_erase(const struct device *device, off_t offset, size_t size)
{
	tear_if_due(offset, NULL, size);
	return flash_erase(simulator, offset, size);
}

static const struct flash_parameters *pass_parameters(const struct device *device)
{
	return flash_get_parameters(simulator);
}

static void pass_layout(const struct device *device, const struct flash_pages_layout **layout,
			size_t *count)
{
	DEVICE_API_GET(flash, simulator)->page_layout(simulator, layout, count);
}

static DEVICE_API(flash, cutter_api) = {
	.read = pass_read,
	.write = cut_write,
	.erase = cut_erase,
	.get_parameters = pass_parameters,
	.page_layout = pass_layout,
};

DEVICE_DT_DEFINE(DT_NODELABEL(cutter), NULL, NULL, NULL, NULL, POST_KERNEL,
		 CONFIG_APPLICATION_INIT_PRIORITY, &cutter_api);
