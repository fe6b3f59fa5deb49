/* Replaces ST's otp_provision.c, which trusts the sample keys whatever the build signs with. */
#include "otp_values.h"

#include "psa/crypto.h"
#include "template/flash_otp_nv_counters_backend.h"
#include "tfm_plat_otp.h"

#define LITTLE_ENDIAN_16(value)                                                                    \
	{                                                                                          \
		(value) % 256, (value) / 256                                                       \
	}

__attribute__((section(".BL2_OTP_Const"), used))
const struct flash_otp_nv_counters_region_t otp_stm_provision = {
	.init_value = OTP_NV_COUNTERS_INITIALIZED,
	.huk = UNIQUE_KEY,
	.iak = ATTESTATION_KEY,
	.iak_len = LITTLE_ENDIAN_16(32),
	.iak_type = LITTLE_ENDIAN_16(PSA_ECC_FAMILY_SECP_R1),
	.lcs = LITTLE_ENDIAN_16(PLAT_OTP_LCS_SECURED),
	.bl2_rotpk_0 = SECURE_KEY_HASH,
	.bl2_rotpk_1 = NON_SECURE_KEY_HASH,
	.swap_count = 1,
};
