# For real boards: docs/firmware/boards.md has the command.
tests:
  etch.selftest:
    tags: [etch, trusted-firmware-m]
    extra_args: [SNIPPET=etch]
    arch_exclude: [posix]
    simulation_exclude: [qemu]
    integration_platforms: [nucleo_f439zi]
    timeout: 300
