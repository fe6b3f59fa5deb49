tests:
  etch.deep_sleep:
    platform_allow: [native_sim/native/64]
    required_snippets: [etch]
    timeout: 600
    harness: pytest
    harness_config:
      pytest_root: ["../test_firmware.py::test_image[deep_sleep]"]
