/* A locked device serves only the MCUmgr groups that are known to be harmless or the application's.
 */
#include "lock.h"

#include <zephyr/init.h>
#include <zephyr/mgmt/mcumgr/mgmt/callbacks.h>
#include <zephyr/mgmt/mcumgr/mgmt/mgmt.h>

static bool is_kept(uint16_t group)
{
	switch (group) {
	case MGMT_GROUP_ID_OS:
	case MGMT_GROUP_ID_IMAGE:
	case MGMT_GROUP_ID_STAT:
	case MGMT_GROUP_ID_ENUM:
	case MGMT_GROUP_ID_SHELL: /* The shell has a lock of its own. */
		return true;
	case MGMT_GROUP_ID_FS: /* Only if the application rules on each file, and none is Etch's. */
		return IS_ENABLED(CONFIG_MCUMGR_GRP_FS_FILE_ACCESS_HOOK) &&
		       !IS_ENABLED(CONFIG_SETTINGS_FILE);
	default:
		return group >= MGMT_GROUP_ID_PERUSER;
	}
}

static enum mgmt_cb_return on_command(uint32_t event, enum mgmt_cb_return status, int32_t *rc,
				      uint16_t *group, bool *abort_more, void *data, size_t size)
{
	const struct mgmt_evt_op_cmd_arg *command = data;

	if (is_kept(command->group) || !etch_hides_memory()) {
		return MGMT_CB_OK;
	}
	*rc = MGMT_ERR_EACCESSDENIED;
	return MGMT_CB_ERROR_RC;
}

static int register_hook(void)
{
	static struct mgmt_callback hook = {.callback = on_command,
					    .event_id = MGMT_EVT_OP_CMD_RECV};

	mgmt_callback_register(&hook);
	return 0;
}

/* Before any transport starts. */
SYS_INIT(register_hook, POST_KERNEL, 0);
