/* Carries Etch's messages on a connection that the application owns. Call these from its thread. */
#ifndef ETCH_OVER_MQTT_H
#define ETCH_OVER_MQTT_H

#include <zephyr/net/mqtt.h>

/** Call it with each event, first. Returns true if the event was Etch's alone. */
bool etch_mqtt_on_event(struct mqtt_client *client, const struct mqtt_evt *event);

/** Call it on each turn of the loop, while connected. It may shorten @p wait_ms. */
int etch_mqtt_send(struct mqtt_client *client, int32_t *wait_ms);

#endif
