#ifndef ETCH_IDENTITY_H
#define ETCH_IDENTITY_H

#include <etch/policy.h>

enum etch_protection {
	ETCH_PROTECTION_NONE,     /**< Whoever reads the flash has the key. */
	ETCH_PROTECTION_AT_REST,  /**< Safe in storage, but firmware can read it. */
	ETCH_PROTECTION_ELEMENT,  /**< Firmware cannot read it, but can use it freely. */
	ETCH_PROTECTION_ISOLATED, /**< Firmware can use it only within the policy. */
};

struct etch_identity {
	uint8_t address[ETCH_ADDRESS_SIZE];
	struct etch_terms terms;
	enum etch_protection protection;
	/** The key signs for development and test chains only. */
	bool development;
};

#endif
