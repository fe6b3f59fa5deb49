/* A device's life from blank flash, written so that it can go on after a cut at any point. */
#ifndef CUT_LIFE_H
#define CUT_LIFE_H

#include "model_relay.h"

#define LIFE_READINGS 110

/** What the world outside the device remembers, besides the relay. Zero it first. */
struct life {
	uint8_t address[ETCH_ADDRESS_SIZE];
	bool provisioned;
	uint32_t accepted;
	bool switches; /**< The owner changes the kind of commit, and the aggregator, as it goes. */
};

/**
 * Boots the rig, provisions it, and records, signs, signs again and frees until the journal has
 * gone round and all is final, or until the power fails. Fails the test on any loss or repeat.
 */
void live(struct life *life);

#endif
