# Each backend shares a build with a hash provider. docs/backends/comparison.md has the commands.
common:
  tags: [etch, benchmark]
  slow: true
  timeout: 600
  harness: console
  harness_config:
    type: one_line
    regex: ["comparison done"]
tests:
  etch.comparison.software:
    extra_overlay_confs: &storage [../signer/conformance/storage.conf]
    platform_allow: &boards [mps2/an386/qemu, nucleo_f439zi, b_u585i_iot02a, nucleo_wb55rg]
  etch.comparison.psa:
    extra_overlay_confs: *storage
    extra_configs: [CONFIG_ETCH_SIGNER_PSA=y, CONFIG_ETCH_HASH_PSA=y]
    platform_allow: *boards
  etch.comparison.tfm:
    tags: [trusted-firmware-m]
    extra_configs: [CONFIG_ETCH_HASH_PSA=y]
    platform_allow: [mps2/an521/cpu0/ns, b_u585i_iot02a/stm32u585xx/ns]
  etch.comparison.stm32:
    extra_overlay_confs: *storage
    extra_configs:
      - platform:mps2/an386/qemu:CONFIG_ETCH_MODEL_STM32_PKA=y
      - platform:mps2/an386/qemu:CONFIG_ETCH_MODEL_STM32_HASH=y
      - CONFIG_ETCH_SIGNER_STM32_PKA=y
      - CONFIG_ETCH_HASH_STM32=y
    platform_allow: [mps2/an386/qemu, b_u585i_iot02a]
  etch.comparison.stm32_pka_alone:
    extra_overlay_confs: *storage
    extra_configs: [CONFIG_ETCH_SIGNER_STM32_PKA=y]
    platform_allow: [nucleo_wb55rg]
  etch.comparison.stm32_hash_alone:
    extra_overlay_confs: *storage
    extra_configs: [CONFIG_ETCH_HASH_STM32=y]
    platform_allow: [nucleo_f439zi]
  etch.comparison.se05x_model:
    extra_overlay_confs: *storage
    extra_args: [SHIELD=se05x_emulator]
    extra_configs: [CONFIG_ETCH_SE05X_KEEP_FACTORY_KEYS=y]
    platform_allow: [mps2/an386/qemu]
  etch.comparison.se05x:
    extra_overlay_confs: *storage
    extra_args: [SHIELD=nxp_om_se05x, EXTRA_DTC_OVERLAY_FILE=se05x.overlay]
    extra_configs: [CONFIG_ETCH_SE05X_KEEP_FACTORY_KEYS=y]
    platform_allow: [nucleo_f439zi, b_u585i_iot02a, nucleo_wb55rg]
    harness_config:
      type: one_line
      regex: ["comparison done"]
      fixture: se05x
  etch.comparison.tinycrypt:
    modules: [tinycrypt]
    extra_overlay_confs: *storage
    extra_configs: [CONFIG_ETCH_HASH_TINYCRYPT=y]
    platform_allow: *boards
