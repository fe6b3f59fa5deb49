/* Calls Survey.report() once, as soon as the device is provisioned. */
#include "report.h"

#include <etch/etch.h>
#include <etch/hex.h>

#include <zephyr/kernel.h>

static void on_event(void *context, const struct etch_event *event)
{
	ARG_UNUSED(context);
	if (event->type == ETCH_EVENT_OUTCOME && event->is_call) {
		printk("call %u %s\n", (unsigned int)event->first,
		       event->outcome == ETCH_OUTCOME_SUCCEEDED ? "succeeded" : "failed");
	}
}

static int send_report(void)
{
	struct etch_abi_encoder encoder;
	struct etch_call call = {0};
	uint64_t id;

	if (etch_hex_decode(call.to, sizeof(call.to), CONFIG_SURVEY_CONTRACT) != sizeof(call.to)) {
		return -EINVAL;
	}

	int error = encode_report(&encoder, &call.data);

	if (error != 0) {
		return error;
	}
	printk("the report has %zu bytes\n", call.data.size);
	while ((error = etch_send(&id, &call)) == -ENOENT) {
		k_sleep(K_SECONDS(1));
	}
	if (error == 0) {
		printk("call %u is in the journal\n", (unsigned int)id);
	}
	return error;
}

int main(void)
{
	int error = etch_init(on_event, NULL);

	error = error != 0 ? error : send_report();
	if (error != 0) {
		printk("not sent: %s\n",
		       error == -EPERM ? "the policy does not allow it" : strerror(-error));
	}
	return 0;
}
