/* Commands to the chip through its secure channel. Errors are those of <etch/se05x.h>. */
#ifndef ETCH_SE05X_SESSION_H
#define ETCH_SE05X_SESSION_H

#include <etch/se05x.h>
#include <etch/se05x_tlv.h>

enum {
	SE05X_KEY_VERSION = 0x0b,

	SE05X_START_SESSION = 0x1b,
	SE05X_EXISTS = 0x27,

	SE05X_TAG_SESSION = 0x10,
	SE05X_TAG_POLICY = 0x11,
	SE05X_TAG_1 = 0x41,
	SE05X_TAG_2 = 0x42,
	SE05X_TAG_3 = 0x43,

	SE05X_OK = 0x9000,
	SE05X_THROUGHPUT_LIMIT = 0x66a6,
	SE05X_SECURITY_NOT_MET = 0x6982,
	SE05X_CONDITIONS_NOT_MET = 0x6985,
	SE05X_MEMORY_FULL = 0x6a84,
};

enum se05x_target {
	SE05X_APPLET,
	/** Holds the channel's keys, and alone can change them. */
	SE05X_SECURITY_DOMAIN,
};

/** The keys that NXP publishes for each variant. */
extern const struct etch_scp03_keys etch_se05x_factory_keys[];
extern const size_t etch_se05x_factory_key_count;

/** Resets the link and selects @p target, with no channel. */
int etch_se05x_select(struct etch_se05x *se, enum se05x_target target);

/**
 * Opens the channel with @p own keys or, if @p factory is given, with those of any variant, and
 * then sets *factory to the ones that matched. Either argument may be NULL.
 */
int etch_se05x_open(struct etch_se05x *se, const struct etch_scp03_keys **factory,
		    enum se05x_target target, const struct etch_scp03_keys *own);

void etch_se05x_close(struct etch_se05x *se);

/** Sends a command in the clear. Returns the size of the data, which is in se->wire. */
int etch_se05x_send_plain(struct etch_se05x *se, const struct etch_apdu *command);

/** Returns the size of the data, which is in se->reply. Any error closes the channel. */
int etch_se05x_send(struct etch_se05x *se, const struct etch_apdu *command);

/** Sends a command whose reply is one field, which stays valid until the next command. */
int etch_se05x_ask(struct etch_se05x *se, struct etch_span *out, const struct etch_apdu *command);

/** Writes the field that names an object, and returns its size. */
size_t etch_se05x_put_id(uint8_t *out, uint32_t object_id);

/** A management command that names one object. It points to @p data. */
struct etch_apdu etch_se05x_about(uint8_t data[6], uint8_t operation, uint32_t object_id);

/** Returns 0 if the object exists, and -ENOENT only on the chip's authenticated word. */
int etch_se05x_find(struct etch_se05x *se, uint32_t object_id);

#endif
