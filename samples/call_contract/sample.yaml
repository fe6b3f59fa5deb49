sample:
  name: Call your own contract
tests:
  etch.sample.call_contract:
    required_snippets: [etch]
    platform_allow: [mps2/an386/qemu, native_sim/native/64]
    integration_platforms: [mps2/an386/qemu]
    timeout: 180
    harness: pytest
    harness_config:
      pytest_root: [../../tests/app/test_firmware.py]
      pytest_args: [-k, call_contract]
