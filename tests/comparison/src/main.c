#include "meter.h"
#include "parts.h"

#include <etch/zephyr_signer.h>

#include <zephyr/kernel.h>

const uint8_t payload[PAYLOAD_MAX] = {1, 2, 3, 4};

int main(void)
{
	struct etch_identity identity;
	struct etch_signer signer;

	meter_calibrate();
	if (IS_ENABLED(CONFIG_ETCH_MODELS)) {
		meter_attach_models();
	}
	meter_require(etch_zephyr_signer_open(&signer), "opening the signer");

	bool blank = signer.ops->identity(signer.context, &identity) == -ENOENT;

	/* TF-M gives no way to its key but through the policy. */
	if (IS_ENABLED(CONFIG_ETCH_SIGNER_GUARD)) {
		compare_key(blank);
		meter_require(etch_zephyr_signer_open(&signer), "opening the signer");
	}
	compare_transactions(&signer, blank);
	compare_hashes();
	printk("comparison done\n");
	return 0;
}
