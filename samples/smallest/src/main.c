/* A logger on one thread: it takes a policy at the factory, records, and uploads through a modem.
 */
#include "modem.h"

#include <etch/link.h>

#define PACKET_SIZE     128
#define REPLY_MS        3000
#define UPLOAD_LIMIT_MS (120 * MSEC_PER_SEC)

/* Not inlined, so that the policy's buffer is off the stack when Etch signs. */
static __noinline void provision(void)
{
	struct etch_identity identity;

	while (etch_identity(&identity) != 0) {
		uint8_t policy[ETCH_POLICY_SIZE_MAX];

		printk("policy?\n");

		size_t size = modem_read(policy, sizeof(policy), 10 * MSEC_PER_SEC);
		int error = size > 0 ? etch_provision(policy, size) : 0;

		if (error != 0) {
			printk("error %d\n", error);
		}
	}
	modem_write(identity.development ? "development" : "production", identity.address,
		    sizeof(identity.address));
}

static void upload(void)
{
	static const struct etch_link_profile profile = {
		.packet_size = PACKET_SIZE,
		.reply_ms = REPLY_MS,
		.replies_follow_uplinks = true,
	};
	static uint8_t packet[PACKET_SIZE];
	int64_t end_ms = k_uptime_get() + UPLOAD_LIMIT_MS;

	etch_flush();
	etch_link_up(&profile);
	while (etch_link_has_work() && k_uptime_get() < end_ms) {
		int32_t wait_ms;
		int size = etch_link_next(packet, sizeof(packet), &wait_ms);

		if (size > 0) {
			modem_write("send", packet, size);
			etch_link_receive(packet, modem_read(packet, sizeof(packet), REPLY_MS));
		} else if (etch_link_has_work()) {
			k_msleep(IN_RANGE(wait_ms, 0, REPLY_MS) ? wait_ms : REPLY_MS);
		}
	}
	etch_link_down();
}

/* The count stands for a sensor. It goes on from where the journal is, after a restart too. */
static __noinline void record(void)
{
	struct etch_status status = {0};
	char text[sizeof("reading 4294967295")];

	etch_status(&status);

	uint32_t count = (uint32_t)status.recorded + 1;
	int error = etch_record(NULL, text, snprintk(text, sizeof(text), "reading %u", count));

	printk("%s: error %d, %u final\n", text, error, (uint32_t)status.final);
}

int main(void)
{
	int error = etch_init(NULL, NULL);

	if (error != 0) {
		printk("error %d\n", error);
		return error;
	}
	provision();
	for (;;) {
		for (int i = 0; i < CONFIG_APP_READINGS_PER_UPLOAD; i++) {
			record();
			k_msleep(CONFIG_APP_PERIOD_MS);
		}
		upload();
	}
}
