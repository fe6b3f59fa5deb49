common:
  tags: etch
tests:
  etch.crypto:
    platform_allow:
      - qemu_cortex_m3
      - mps2/an386
      - native_sim/native/64
  etch.crypto.small:
    platform_allow:
      - mps2/an386
    extra_configs:
      - CONFIG_ETCH_CRYPTO_SMALL=y
