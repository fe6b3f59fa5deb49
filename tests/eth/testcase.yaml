tests:
  etch.eth:
    tags: etch
    platform_allow: [qemu_cortex_m3, mps2/an386, mps2/an386/qemu, native_sim/native/64]
    integration_platforms: [qemu_cortex_m3]
