/* Carries Etch's packets over a small radio. Etch has no thread or network code of its own here. */
#include "radio.h"

#include <etch/link.h>

/* Nothing proves who runs the gateway, so `is_authenticated` stays false and Etch signs. */
static const struct etch_link_profile profile = {
	.packet_size = RADIO_PACKET_SIZE,
	.reply_ms = CONFIG_RADIO_REPLY_MS,
};

static int carry_packets(void)
{
	uint8_t packet[RADIO_PACKET_SIZE];
	int32_t wait_ms;
	int error = etch_link_up(&profile);

	while (error == 0) {
		int size = etch_link_next(packet, sizeof(packet), &wait_ms);

		if (size < 0) {
			return size;
		}
		if (size > 0) {
			radio_send(packet, size);
		}

		size_t received = radio_receive(packet, wait_ms);

		if (received > 0) {
			error = etch_link_receive(packet, received);
		}
	}
	return error;
}

int main(void)
{
	etch_link_set_wake(radio_wake, NULL);

	int error = etch_init(NULL, NULL);

	if (error == 0) {
		error = radio_join();
	}
	if (error == 0) {
		error = carry_packets();
	}
	printk("Stopped with error %d\n", error);
	return error;
}
