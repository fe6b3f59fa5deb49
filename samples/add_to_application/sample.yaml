sample:
  name: Add Etch to an application
tests:
  etch.sample.add_to_application:
    required_snippets: [etch]
    platform_allow: [mps2/an386/qemu, qemu_cortex_m3]
    integration_platforms: [mps2/an386/qemu]
    harness: console
    harness_config:
      type: multi_line
      regex:
        - "door opened 3: in the journal"
        - "3 readings wait for the chain"
