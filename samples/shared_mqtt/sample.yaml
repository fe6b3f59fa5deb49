sample:
  name: Share the application's MQTT connection
tests:
  etch.link.shared_mqtt:
    required_snippets: [etch]
    platform_allow: [native_sim/native/64]
    timeout: 300
    harness: pytest
    harness_config:
      pytest_root: ["../../tests/app/test_firmware.py::test_image[shared_mqtt]"]
