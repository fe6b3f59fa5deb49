/* The signer that Kconfig chose, and the services that Zephyr gives it. */
#ifndef ETCH_ZEPHYR_SIGNER_H
#define ETCH_ZEPHYR_SIGNER_H

#include <etch/signer.h>

extern const struct etch_clock etch_zephyr_clock;
extern const struct etch_entropy etch_zephyr_entropy;

/** There is one signer: opening it again ends the last. Returns 0 or a negative errno. */
int etch_zephyr_signer_open(struct etch_signer *out);

/* With CONFIG_ETCH_SIGNER_GUARD. */

/** The storage that Kconfig chose. Returns 0, or why it cannot be used. */
int etch_zephyr_vault_open(struct etch_vault *out);

/** For the above. Each kind of storage defines this. */
int etch_storage_vault_open(struct etch_vault *out, bool readout_is_protected);

/** Each backend defines this. It may keep both pointers. */
int etch_zephyr_key_open(struct etch_key *out, const struct etch_vault *vault,
			 const struct etch_entropy *entropy);

/** Whatever selects CONFIG_ETCH_SIGNER_KEY_WRAPPER defines this, and opens the backend in it. */
int etch_zephyr_wrapped_key_open(struct etch_key *out, const struct etch_vault *vault,
				 const struct etch_entropy *entropy);

#endif
