# For real boards: docs/firmware/boards.md has the command.
tests:
  etch.selftest:
    tags: [etch, trusted-firmware-m]
    extra_args: [SNIPPET=etch]
    arch_exclude: [posix]
    simulation_exclude: [qemu]
    # The snippet has no partitions for it.
    platform_exclude: [qemu_cortex_m0]
    integration_platforms: [nucleo_f439zi]
    timeout: 300
