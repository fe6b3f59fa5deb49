sample:
  name: Unlock when paid
tests:
  etch.sample.pay_to_unlock:
    required_snippets: [etch]
    # The test restarts the device, and only this board keeps its flash.
    platform_allow: [native_sim/native/64]
    integration_platforms: [native_sim/native/64]
    extra_configs: [CONFIG_TURNSTILE_PERIOD_MS=200, CONFIG_ETCH_AUTOCONNECT=n]
    timeout: 180
    harness: pytest
    harness_config:
      pytest_root: ["../../tests/app/test_firmware.py::test_image[pay_to_unlock]"]
