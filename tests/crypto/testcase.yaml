common:
  tags: etch
tests:
  etch.crypto:
    platform_allow: [qemu_cortex_m3, mps2/an386, mps2/an386/qemu, native_sim/native/64]
    integration_platforms: [qemu_cortex_m3, mps2/an386/qemu, native_sim/native/64]
  # The cores with no long multiply, and with no carry flag. docs/reviewers/crypto.md has the commands.
  etch.crypto.small_cores:
    platform_allow: [qemu_cortex_m0, qemu_riscv32]
  etch.crypto.small:
    platform_allow: [mps2/an386/qemu]
    extra_configs:
      - CONFIG_ETCH_CRYPTO_SMALL=y
