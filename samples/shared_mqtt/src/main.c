/*
 * A lamp that already has an MQTT connection: it takes commands on lamp/set, and reports on
 * lamp/state. The lines that name Etch are all that was added to notarise each change.
 */
#include "etch_over_mqtt.h"

#include <etch/link.h>
#include <etch/shell.h>

#include <zephyr/net/socket.h>
#include <zephyr/zvfs/eventfd.h>

static K_SEM_DEFINE(server_is_set, 0, 1);
static struct sockaddr server;
static struct mqtt_client client;
static uint8_t rx_buffer[128];
static uint8_t tx_buffer[128];
static bool is_connected;
static int wake_fd;

static int set_server(const struct shell *shell, size_t argc, char **argv)
{
	if (argc != 2 || !net_ipaddr_parse(argv[1], strlen(argv[1]), &server)) {
		return etch_shell_answer(shell, -EINVAL, "usage: server <IPv4 address>:<port>");
	}
	k_sem_give(&server_is_set);
	return etch_shell_answer(shell, 0, NULL);
}

SHELL_SUBCMD_ADD((etch), server, NULL, "<address>:<port>: the lamp's broker", set_server, 0, 0);

static void obey(size_t size)
{
	uint8_t state[32];

	if (size > sizeof(state) || mqtt_readall_publish_payload(&client, state, size) != 0) {
		(void)mqtt_abort(&client);
		return;
	}

	int error = etch_record(NULL, state, size);
	const struct mqtt_publish_param report = {
		.message = {.topic.topic = MQTT_UTF8_LITERAL("lamp/state"),
			    .payload = {state, size}}};

	if (error != 0) {
		printk("The change was not recorded: %d\n", error);
	}
	(void)mqtt_publish(&client, &report);
}

static void on_event(struct mqtt_client *unused, const struct mqtt_evt *event)
{
	struct mqtt_topic commands = {.topic = MQTT_UTF8_LITERAL("lamp/set")};
	const struct mqtt_subscription_list list = {
		.list = &commands, .list_count = 1, .message_id = 1};

	if (etch_mqtt_on_event(&client, event) || event->result != 0) {
		return;
	}
	if (event->type == MQTT_EVT_CONNACK) {
		is_connected = mqtt_subscribe(&client, &list) == 0;
	} else if (event->type == MQTT_EVT_PUBLISH) {
		obey(event->param.publish.message.payload.len);
	}
}

static int take_turn(void)
{
	struct zsock_pollfd fds[] = {{.fd = client.transport.tcp.sock, .events = ZSOCK_POLLIN},
				     {.fd = wake_fd, .events = ZSOCK_POLLIN}};
	int32_t wait_ms = mqtt_keepalive_time_left(&client);
	int error = is_connected ? etch_mqtt_send(&client, &wait_ms) : 0;
	zvfs_eventfd_t wakes;

	if (error != 0 || zsock_poll(fds, ARRAY_SIZE(fds), wait_ms) < 0) {
		return -EIO;
	}
	(void)zvfs_eventfd_read(wake_fd, &wakes);
	(void)mqtt_live(&client);
	return client.unacked_ping > 1 ? -ETIMEDOUT : mqtt_input(&client);
}

/* With no TLS, which suits only a broker on the machine that runs the emulator. */
static void run_connection(void)
{
	mqtt_client_init(&client);
	client.broker = &server;
	client.evt_cb = on_event;
	client.client_id = MQTT_UTF8_LITERAL("lamp");
	client.rx_buf = rx_buffer;
	client.rx_buf_size = sizeof(rx_buffer);
	client.tx_buf = tx_buffer;
	client.tx_buf_size = sizeof(tx_buffer);
	client.transport.type = MQTT_TRANSPORT_NON_SECURE;
	is_connected = false;
	for (int error = mqtt_connect(&client); error == 0;) {
		error = take_turn();
	}
	(void)mqtt_abort(&client);
}

static void wake(void *unused)
{
	(void)zvfs_eventfd_write(wake_fd, 1);
}

int main(void)
{
	wake_fd = zvfs_eventfd(0, ZVFS_EFD_NONBLOCK);
	etch_link_set_wake(wake, NULL);

	int error = wake_fd < 0 ? -errno : etch_init(NULL, NULL);

	if (error != 0) {
		return error;
	}
	k_sem_take(&server_is_set, K_FOREVER);
	for (;;) {
		run_connection();
		k_sleep(K_SECONDS(1));
	}
}
