#include "etch_over_mqtt.h"

#include <etch/link.h>

/* One that the application does not use. */
#define SUBSCRIPTION_ID 0xe7c4
#define TOPIC_SIZE      sizeof("etch/v1/0x0123456789012345678901234567890123456789/down")

/*
 * The relay believes what comes on a device's topic. So the broker must know who each client is,
 * and let no other publish there.
 */
static const struct etch_link_profile profile = {.packet_size = 1024, .is_authenticated = true};

static char up_topic[TOPIC_SIZE];
static char down_topic[TOPIC_SIZE];
static bool has_subscribed;
static uint8_t packet[1024];

static struct mqtt_topic topic_of(const char *name)
{
	return (struct mqtt_topic){.topic = {(const uint8_t *)name, strlen(name)}};
}

/* The topics hold the device's address, so this waits until it is provisioned. */
static int subscribe(struct mqtt_client *client)
{
	struct etch_identity identity;
	char hex[2 * ETCH_ADDRESS_SIZE + 1];

	if (etch_identity(&identity) != 0) {
		return 0;
	}
	bin2hex(identity.address, ETCH_ADDRESS_SIZE, hex, sizeof(hex));
	snprintk(up_topic, sizeof(up_topic), "etch/v1/0x%s/up", hex);
	snprintk(down_topic, sizeof(down_topic), "etch/v1/0x%s/down", hex);
	has_subscribed = true;

	struct mqtt_topic topic = topic_of(down_topic);
	const struct mqtt_subscription_list list = {
		.list = &topic, .list_count = 1, .message_id = SUBSCRIPTION_ID};

	return mqtt_subscribe(client, &list);
}

static bool take_publish(struct mqtt_client *client, const struct mqtt_publish_message *message)
{
	const struct mqtt_utf8 *topic = &message->topic.topic;
	size_t size = message->payload.len;

	if (topic->size != strlen(down_topic) ||
	    memcmp(topic->utf8, down_topic, topic->size) != 0) {
		return false;
	}
	/* The relay sends nothing longer. Left unread, it would block the connection. */
	if (size > sizeof(packet) || mqtt_readall_publish_payload(client, packet, size) != 0) {
		(void)mqtt_abort(client);
	} else {
		(void)etch_link_receive(packet, size);
	}
	return true;
}

bool etch_mqtt_on_event(struct mqtt_client *client, const struct mqtt_evt *event)
{
	if (event->type == MQTT_EVT_DISCONNECT) {
		has_subscribed = false;
		(void)etch_link_down();
	}
	if (event->type == MQTT_EVT_SUBACK && event->param.suback.message_id == SUBSCRIPTION_ID) {
		(void)etch_link_up(&profile);
		return true;
	}
	return event->type == MQTT_EVT_PUBLISH && event->result == 0 &&
	       take_publish(client, &event->param.publish.message);
}

int etch_mqtt_send(struct mqtt_client *client, int32_t *wait_ms)
{
	int32_t due_ms;

	if (!has_subscribed) {
		return subscribe(client);
	}

	int size = etch_link_next(packet, sizeof(packet), &due_ms);

	if (due_ms != SYS_FOREVER_MS && (*wait_ms < 0 || due_ms < *wait_ms)) {
		*wait_ms = due_ms;
	}
	if (size <= 0) {
		return size;
	}

	const struct mqtt_publish_param publish = {
		.message = {.topic = topic_of(up_topic), .payload = {packet, size}}};

	return mqtt_publish(client, &publish);
}
