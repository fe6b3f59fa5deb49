tests:
  etch.port.api:
    platform_allow: [mps2/an386/qemu]
