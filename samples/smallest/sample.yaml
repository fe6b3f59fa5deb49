sample:
  name: The smallest configuration
tests:
  # Fails if it adds over 64 kB of flash or 12 kB of RAM, or does not notarise. Run `make setup` first.
  etch.sample.smallest:
    platform_allow: [qemu_cortex_m0]
    extra_configs: [CONFIG_APP_PERIOD_MS=100, CONFIG_APP_READINGS_PER_UPLOAD=5]
    timeout: 900
    harness: pytest
    harness_config:
      pytest_root: ["../../tests/app/test_firmware.py::test_image[smallest]"]
