/* The vault in Zephyr's secure storage, or TF-M's. */
#include <etch/zephyr_signer.h>

#include <etch/guard.h>
#include <etch/its_vault.h>

#include <psa/crypto.h>
#include <zephyr/kernel.h>
#include <zephyr/settings/settings.h>

#ifdef CONFIG_SECURE_STORAGE
BUILD_ASSERT(CONFIG_SECURE_STORAGE_ITS_MAX_DATA_SIZE >= ETCH_VAULT_ITEM_MAX,
	     "CONFIG_SECURE_STORAGE_ITS_MAX_DATA_SIZE is too small for Etch's policy.");
#endif

int etch_storage_vault_open(struct etch_vault *out, bool readout_is_protected)
{
	/* The stock key providers hash values that are no secret. */
	bool has_secret_key =
		IS_ENABLED(CONFIG_SECURE_STORAGE_ITS_TRANSFORM_AEAD_KEY_PROVIDER_CUSTOM);

	/* Secure storage reports every item as absent if the settings did not mount. */
	if (IS_ENABLED(CONFIG_SECURE_STORAGE_ITS_STORE_IMPLEMENTATION_SETTINGS) &&
	    settings_subsys_init() != 0) {
		return -EIO;
	}
	etch_its_vault_open(out, has_secret_key || readout_is_protected);
	return psa_crypto_init() == PSA_SUCCESS ? 0 : -EIO;
}
