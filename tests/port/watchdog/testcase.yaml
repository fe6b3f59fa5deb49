tests:
  etch.port.watchdog:
    platform_allow: [mps2/an386/qemu]
    harness: console
    harness_config:
      type: multi_line
      ordered: true
      regex:
        - "idle for a minute without a restart"
        - "hanging in the backend"
        - "hanging in the link"
        - "hanging with interrupts off"
        - "carried on with 4 readings and the same key"
