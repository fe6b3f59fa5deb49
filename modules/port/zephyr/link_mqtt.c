/* The link over Zephyr's MQTT client. Every wait in it has a deadline. */
#include "credential.h"
#include "socket.h"
#include "transport.h"

#include <etch/error.h>
#include <etch/hex.h>

#include <zephyr/logging/log.h>
#include <zephyr/net/mqtt.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define ANSWER_TIMEOUT K_SECONDS(CONFIG_ETCH_MQTT_TIMEOUT_S)
#define QUIET_TIMEOUT  K_SECONDS(CONFIG_MQTT_KEEPALIVE)
#define PREFIX         CONFIG_ETCH_MQTT_TOPIC_PREFIX
#define TOPIC_FORMAT   (sizeof(PREFIX) > 1 ? PREFIX "/etch/v1/%s/%s" : "etch/v1/%s/%s")
#define TOPIC_SIZE     (sizeof(PREFIX "/etch/v1//down") + ETCH_ADDRESS_TEXT_SIZE)

static struct mqtt_client client;
static struct etch_broker broker;
/* These hold headers only. Payloads go between the socket and the worker's buffer. */
static uint8_t rx_header[128];
static uint8_t tx_header[128 + sizeof(PREFIX) - 1];
static char client_id[ETCH_ADDRESS_TEXT_SIZE] = "0x";
static char up_topic[TOPIC_SIZE];

static struct connection {
	bool accepted;
	bool subscribed;
	bool pinged;
	int error;
	size_t unread;          /* Bytes of payload that follow the last header. */
	k_timepoint_t deadline; /* To hear from the broker, before a ping and after it. */
} connection;

/* The client's own transports cannot resume a TLS session, so these five take their place. */
int mqtt_client_custom_transport_connect(struct mqtt_client *unused)
{
	return etch_socket_open(&broker);
}

int mqtt_client_custom_transport_disconnect(struct mqtt_client *unused)
{
	etch_socket_close();
	return 0;
}

int mqtt_client_custom_transport_read(struct mqtt_client *unused, uint8_t *data, uint32_t buflen,
				      bool shall_block)
{
	return etch_socket_receive(data, buflen);
}

int mqtt_client_custom_transport_write(struct mqtt_client *unused, const uint8_t *data,
				       uint32_t datalen)
{
	return etch_socket_send(data, datalen);
}

/* Sent apart, header and payload would each cost a TLS record, a segment and a modem's command. */
int mqtt_client_custom_transport_write_msg(struct mqtt_client *unused, const struct msghdr *message)
{
	uint8_t packet[sizeof(tx_header) + ETCH_MESSAGE_MAX];
	size_t size = 0;

	for (size_t i = 0; i < message->msg_iovlen; i++) {
		const struct iovec *part = &message->msg_iov[i];

		if (part->iov_len > sizeof(packet) - size) {
			return -EMSGSIZE;
		}
		memcpy(&packet[size], part->iov_base, part->iov_len);
		size += part->iov_len;
	}
	return etch_socket_send(packet, size);
}

static struct mqtt_utf8 utf8(const char *text)
{
	return (struct mqtt_utf8){(const uint8_t *)text, strlen(text)};
}

static int ms_until(k_timepoint_t end)
{
	return (int)k_ticks_to_ms_ceil32(sys_timepoint_timeout(end).ticks);
}

static void on_event(struct mqtt_client *unused, const struct mqtt_evt *event)
{
	connection.pinged = false;
	connection.deadline = sys_timepoint_calc(QUIET_TIMEOUT);

	switch (event->type) {
	case MQTT_EVT_CONNACK:
		connection.accepted = event->result == 0;
		if (!connection.accepted) {
			LOG_WRN("The broker refused the connection: code %d", event->result);
		}
		break;
	case MQTT_EVT_SUBACK:
		connection.subscribed =
			event->result == 0 && event->param.suback.return_codes.len == 1 &&
			event->param.suback.return_codes.data[0] != MQTT_SUBACK_FAILURE;
		if (!connection.subscribed) {
			LOG_WRN("The broker refused the subscription");
			connection.error = -EACCES;
		}
		break;
	case MQTT_EVT_PUBLISH:
		connection.unread =
			event->result == 0 ? event->param.publish.message.payload.len : 0;
		break;
	case MQTT_EVT_DISCONNECT:
		connection.error = event->result < 0 ? event->result : -ENOTCONN;
		break;
	default:
		break;
	}
}

/* Unread payload blocks all later input, so one that is too long is read and thrown away. */
static int read_payload(uint8_t *out, size_t capacity)
{
	k_timepoint_t end = sys_timepoint_calc(ANSWER_TIMEOUT);
	size_t size = connection.unread;

	connection.unread = 0;
	for (size_t done = 0; done < size;) {
		size_t offset = done % capacity;
		int result = mqtt_read_publish_payload(&client, &out[offset], capacity - offset);

		if (result == -EAGAIN) {
			result = etch_socket_await(end);
		}
		if (result < 0) {
			return result;
		}
		done += result;
		if (done < size && sys_timepoint_expired(end)) {
			return -ETIMEDOUT;
		}
	}
	return size <= capacity ? (int)size : 0;
}

static int read_packet(uint8_t *payload, size_t capacity)
{
	RETURN_IF_ERROR(mqtt_input(&client));
	RETURN_IF_ERROR(connection.error);
	return read_payload(payload, capacity);
}

static int await(const bool *condition)
{
	k_timepoint_t end = sys_timepoint_calc(ANSWER_TIMEOUT);
	uint8_t dropped[64];
	int result = 0;

	while (result >= 0 && !*condition) {
		result = sys_timepoint_expired(end) ? -ETIMEDOUT : etch_socket_await(end);
		if (result == 0) {
			result = read_packet(dropped, sizeof(dropped));
		}
	}
	return MIN(result, 0);
}

static int subscribe(void)
{
	char name[TOPIC_SIZE];

	snprintk(name, sizeof(name), TOPIC_FORMAT, client_id, "down");

	struct mqtt_topic topic = {.topic = utf8(name), .qos = MQTT_QOS_0_AT_MOST_ONCE};
	struct mqtt_subscription_list list = {.list = &topic, .list_count = 1, .message_id = 1};

	RETURN_IF_ERROR(mqtt_subscribe(&client, &list));
	return await(&connection.subscribed);
}

static void prepare_client(const uint8_t address[ETCH_ADDRESS_SIZE])
{
	etch_hex_encode(&client_id[2], address, ETCH_ADDRESS_SIZE);
	snprintk(up_topic, sizeof(up_topic), TOPIC_FORMAT, client_id, "up");
	connection = (struct connection){0};

	mqtt_client_init(&client);
	client.transport.type = MQTT_TRANSPORT_CUSTOM;
	client.evt_cb = on_event;
	client.client_id = utf8(client_id);
	client.clean_session = true;
	client.rx_buf = rx_header;
	client.rx_buf_size = sizeof(rx_header);
	client.tx_buf = tx_header;
	client.tx_buf_size = sizeof(tx_header);
}

int etch_transport_open(const uint8_t address[ETCH_ADDRESS_SIZE])
{
	int error = etch_broker_load(&broker);

	if (error == -EDESTADDRREQ) {
		LOG_WRN("No broker is set");
	}
	RETURN_IF_ERROR(error);
	prepare_client(address);
	RETURN_IF_ERROR(mqtt_connect(&client));
	error = await(&connection.accepted);
	if (error == 0) {
		error = subscribe();
	}
	if (error != 0) {
		etch_transport_close(false);
	} else if (IS_ENABLED(CONFIG_ETCH_TLS)) {
		etch_credential_accepted();
	}
	return error;
}

void etch_transport_close(bool healthy)
{
	if (healthy) {
		(void)mqtt_disconnect(&client, NULL);
	}
	(void)mqtt_abort(&client);
}

int etch_transport_send(const uint8_t *message, size_t size)
{
	const struct mqtt_publish_param publish = {
		.message.topic = {.topic = utf8(up_topic), .qos = MQTT_QOS_0_AT_MOST_ONCE},
		.message.payload = {(uint8_t *)message, size},
	};

	return mqtt_publish(&client, &publish);
}

/* Zephyr's client pings only when it has sent nothing, and never minds a missing answer. */
static int check_alive(void)
{
	bool overdue = sys_timepoint_expired(connection.deadline);

	if (connection.pinged) {
		return overdue ? -ETIMEDOUT : 0;
	}
	if (!overdue && mqtt_keepalive_time_left(&client) > 0) {
		return 0;
	}
	connection.pinged = true;
	connection.deadline = sys_timepoint_calc(ANSWER_TIMEOUT);
	return mqtt_ping(&client);
}

int etch_transport_receive(uint8_t message[ETCH_MESSAGE_MAX])
{
	int result = read_packet(message, ETCH_MESSAGE_MAX);

	return result != 0 ? result : check_alive();
}

int etch_transport_wait(int timeout_ms)
{
	int alive_ms = ms_until(connection.deadline);

	if (!connection.pinged) {
		alive_ms = MIN(alive_ms, mqtt_keepalive_time_left(&client));
	}

	int wait_ms = timeout_ms < 0 ? alive_ms : MIN(timeout_ms, alive_ms);

	return etch_socket_sleep(sys_timepoint_calc(K_MSEC(wait_ms)));
}

void etch_transport_wake(void)
{
	etch_socket_wake();
}

int etch_transport_init(void)
{
	BUILD_ASSERT(CONFIG_MQTT_KEEPALIVE > 0, "Etch finds a dead link by its keep-alive");

	return etch_socket_init();
}
