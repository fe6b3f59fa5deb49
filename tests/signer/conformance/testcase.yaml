common:
  tags: etch
  timeout: 300
tests:
  etch.signer.software:
    extra_overlay_confs: [storage.conf]
    platform_allow: [qemu_cortex_m3, mps2/an386, mps2/an386/qemu, native_sim/native/64]
    integration_platforms: [qemu_cortex_m3, mps2/an386/qemu, native_sim/native/64]
  etch.signer.psa:
    extra_overlay_confs: [storage.conf]
    extra_configs:
      - CONFIG_ETCH_SIGNER_PSA=y
      - CONFIG_PSA_WANT_KEY_TYPE_ECC_KEY_PAIR_IMPORT=y
    platform_allow: [qemu_cortex_m3, native_sim/native/64]
  etch.signer.tfm:
    tags: trusted-firmware-m
    extra_configs:
      - CONFIG_ETCH_SIGNER_TFM_TEST_KEY=y
      - CONFIG_REBOOT=y
    platform_allow: [mps2/an521/cpu0/ns]
  etch.signer.stm32_pka:
    extra_overlay_confs: [storage.conf]
    extra_configs:
      - CONFIG_ETCH_SIGNER_STM32_PKA=y
      - CONFIG_ETCH_MODEL_STM32_PKA=y
    platform_allow: [mps2/an386/qemu, native_sim/native/64]
    integration_platforms: [native_sim/native/64]
  etch.signer.se05x:
    extra_overlay_confs: [storage.conf]
    extra_args: [SHIELD=se05x_emulator]
    platform_allow: [mps2/an386/qemu, native_sim/native/64]
    integration_platforms: [native_sim/native/64]
