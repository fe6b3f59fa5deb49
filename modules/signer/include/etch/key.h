/* A key backend: somewhere that one secp256k1 key lives. It knows nothing of the policy. */
#ifndef ETCH_KEY_H
#define ETCH_KEY_H

#include <etch/secp256k1.h>
#include <etch/services.h>

/** For a signature's recovery id: the signer works it out from the public key. */
#define ETCH_RECOVERY_UNKNOWN 0xff

/** Operations return 0 or a negative errno, and may be called again after an error. */
struct etch_key_ops {
	const char *name;
	/** The key is made, and kept, in a chip with its own entropy. */
	bool in_element;
	/** -EEXIST if there is a key: nothing ever replaces one. */
	int (*generate)(void *context);
	/** -ENOENT only if there certainly is no key. */
	int (*public_key)(void *context, uint8_t out[64]);
	/** s may be high. @p extra is 32 bytes for RFC 6979, section 3.6, or NULL. */
	int (*sign)(void *context, struct etch_signature *out, const uint8_t digest[32],
		    const uint8_t *extra);
};

struct etch_key {
	const struct etch_key_ops *ops;
	void *context;
	/** The backend knows that its keys can be guessed, as an emulated chip's can. */
	bool predictable;
};

#endif
