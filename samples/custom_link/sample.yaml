sample:
  name: A link of your own
tests:
  etch.link.custom:
    required_snippets: [etch]
    platform_allow: [native_sim/native/64]
    extra_configs: [CONFIG_RADIO_REPLY_MS=40]
    timeout: 900
    harness: pytest
    harness_config:
      pytest_root: ["../../tests/app/test_firmware.py::test_image[custom_link]"]
