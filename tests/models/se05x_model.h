/*
 * An SE05x as its I2C bus sees it: T=1, SCP03, and the part of NXP's applet that an account key
 * needs. It shares no code with the driver.
 */
#ifndef SE05X_MODEL_H
#define SE05X_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum se05x_variant {
	MODEL_SE050C, /**< Applet 3.1.1. */
	MODEL_SE051C, /**< Applet 7.2. */
	MODEL_SE052F, /**< Applet 7.2, which requires SCP03 from the factory. */
	MODEL_SE050B, /**< No ECDSA. */
};

enum se05x_fault {
	SE05X_HEALTHY,
	SE05X_NACK,
	SE05X_BAD_CRC,
	SE05X_HEARS_NOISE, /**< Frames reach the chip damaged. */
	SE05X_ENDLESS_WAIT,
	SE05X_RESET_MIDWAY, /**< After it has carried out a protected command, before it replies. */
	SE05X_ERROR_STATUS, /**< 6985 for each protected command. */
	SE05X_FORGED_REPLY,
	SE05X_BAD_DER,
	SE05X_FAULT_COUNT,
};

/** What outlives a loss of power. Each command changes it atomically. */
struct se05x_memory {
	uint8_t channel_keys[3][16];
	bool channel_required;
	uint8_t password_size; /**< Of object 7fff0207, or 0 if there is none. */
	uint8_t password[16];
	bool curve_created;
	uint8_t curve_parameters; /**< The ids of those set, ORed. */
	uint32_t key_id;
	uint32_t key_rights;
	uint8_t key[32];
	uint8_t public_key[64];
	uint32_t keys_made;
	uint32_t curves_erased;
	uint64_t random;
};

#define SE05X_MODEL_APDU_MAX 300

struct se05x_link {
	bool host_sequence;
	bool chip_sequence;
	unsigned int busy;
	unsigned int waits;
	bool awaits_extension;
	bool replying;
	bool resynchronised; /**< Since the last command. */
	uint8_t apdu[SE05X_MODEL_APDU_MAX];
	size_t apdu_size;
	size_t sent;
	uint8_t last[3 + 254]; /**< For repeats. */
	uint8_t output[1 + 259];
	size_t output_size;
	size_t output_read;
};

struct se05x_channel {
	enum {
		SE05X_NOTHING_SELECTED,
		SE05X_APPLET_SELECTED,
		SE05X_DOMAIN_SELECTED
	} selected;
	enum {
		SE05X_PLAIN,
		SE05X_CHALLENGED,
		SE05X_SECURE
	} state;
	uint8_t challenges[16];
	uint8_t enc[16];
	uint8_t mac[16];
	uint8_t reply_mac[16];
	uint8_t chain[16];
	uint32_t counter;
	bool has_session;
	bool session_verified;
	uint8_t session[8];
};

struct se05x_model {
	enum se05x_variant variant;
	/* Habits, which a test may change. */
	uint8_t host_block_max;
	uint8_t chip_block_max;
	unsigned int busy_polls; /**< NACKs before each reply. */
	unsigned int extensions; /**< Requests for more time before each reply. */
	bool stray_byte;
	bool lists_unfinished_curve; /**< No source says which the chips do. */

	enum se05x_fault fault;
	unsigned int fault_delay; /**< Chances to strike that the fault lets pass. */
	unsigned int fault_limit; /**< Strikes after which it clears itself, or 0 for never. */

	/** Every command gives 66A6, until the chip restarts. A soft reset is not enough. */
	bool throttled;

	/** The first rule that the driver broke, or NULL. */
	const char *violation;
	uint32_t bus_bytes;
	uint32_t commands;
	uint32_t key_changes;

	struct se05x_memory memory;
	struct se05x_link link;
	struct se05x_channel channel;
};

/** A chip from the factory. */
void se05x_model_init(struct se05x_model *model, enum se05x_variant variant, uint64_t seed);
void se05x_model_power_cycle(struct se05x_model *model);

/* One I2C transfer each. -EIO is a NACK. */
int se05x_model_write(struct se05x_model *model, const uint8_t *bytes, size_t size);
int se05x_model_read(struct se05x_model *model, uint8_t *out, size_t size);

/** Replaces the APDU in @p buffer with its reply, and returns the size of that. */
size_t se05x_model_process(struct se05x_model *model, uint8_t buffer[SE05X_MODEL_APDU_MAX],
			   size_t size);

/** Under Zephyr, the one that the driver talks to. */
extern struct se05x_model zephyr_se05x_model;

#endif
