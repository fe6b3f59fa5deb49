tests:
  etch.accelerator:
    tags: etch
    platform_allow: [qemu_cortex_m3]
