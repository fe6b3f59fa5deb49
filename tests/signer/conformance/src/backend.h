/* What the conformance suite needs to know of a backend. Each build links one definition. */
#ifndef CONFORMANCE_BACKEND_H
#define CONFORMANCE_BACKEND_H

#include <etch/signer.h>

struct conformance_backend {
	const char *name;
	/** It ends up with conformance_key, the entropy's first draw, and signs as RFC 6979 says.
	 */
	bool has_known_key;
	/** Called at each restart: forget all that is in RAM, but keep what a chip would. */
	int (*open_key)(struct etch_key *out, const struct etch_vault *vault,
			const struct etch_entropy *entropy);
	/** Instead of open_key, for a backend with a guard of its own. */
	int (*open_signer)(struct etch_signer *out);
	size_t fault_count;
	/** Makes the next signature fail, and returns the fault's name. */
	const char *(*inject)(size_t fault);
	/** Ends the fault. The driver must recover by itself. */
	void (*clear)(void);
};

extern const struct conformance_backend conformance_backend;
extern const uint8_t conformance_key[32];

#endif
