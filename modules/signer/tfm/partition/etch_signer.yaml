psa_framework_version: 1.1
name: TFM_SP_ETCH
# Privileged, to drive the secure SysTick.
type: PSA-ROT
priority: NORMAL
model: SFN
entry_init: etch_partition_init
stack_size: "0x1400"
services:
  - name: ETCH_SIGNER
    sid: "0xE7C40001"
    non_secure_clients: true
    connection_based: false
    stateless_handle: auto
    version: 1
    version_policy: STRICT
dependencies:
  - TFM_CRYPTO
  - TFM_INTERNAL_TRUSTED_STORAGE_SERVICE
