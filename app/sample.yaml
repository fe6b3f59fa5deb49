sample:
  name: Etch temperature logger
common:
  timeout: 600
tests:
  # These run the image against a real relay, broker and chain, so run `make setup` first.
  etch.app:
    platform_allow:
      - native_sim/native/64
      - qemu_cortex_m3
      - mps2/an386
      - mps2/an386/qemu
    harness: pytest
    harness_config:
      pytest_root:
        - "../tests/app/test_firmware.py::test_image[app]"
        - "../tests/app/test_firmware.py::test_image[link]"
  etch.app.aggregated:
    # The AN521 takes only scenarios that have one of its tags.
    tags: [trusted-firmware-m]
    platform_allow: [qemu_cortex_m3, mps2/an521/cpu0/ns]
    harness: pytest
    harness_config:
      pytest_root: ["../tests/app/test_firmware.py::test_image[aggregated]"]
  etch.app.se05x:
    platform_allow: [mps2/an386/qemu]
    extra_args: [SHIELD=se05x_emulator]
    harness: pytest
    harness_config:
      pytest_root: ["../tests/app/test_firmware.py::test_image[app]"]
  etch.app.tls:
    tags: [trusted-firmware-m]
    platform_allow: [mps2/an386/qemu, mps2/an521/cpu0/ns]
    extra_args:
      - EXTRA_CONF_FILE=debug.conf
      # Mbed TLS compiles against TF-M's copy of its headers, and warns if the versions differ.
      - platform:mps2/an521/cpu0/ns:CONFIG_COMPILER_WARNINGS_AS_ERRORS=n
    extra_configs: [CONFIG_ETCH_TLS=y]
    harness: pytest
    harness_config:
      pytest_root: ["../tests/app/test_firmware.py::test_image[tls]"]
  etch.app.modem:
    platform_allow: [native_sim/native/64]
    extra_args: ["EXTRA_CONF_FILE=production.conf;modem.conf"]
    extra_configs: [CONFIG_ETCH_MODEL_MODEM=y, CONFIG_APP_SIMULATED_SENSOR=y]
    harness: pytest
    harness_config:
      pytest_root: ["../tests/app/test_firmware.py::test_image[modem]"]
  etch.lifecycle:
    platform_allow: [native_sim/native/64]
    extra_args: ["EXTRA_CONF_FILE=production.conf;battery.conf"]
    extra_configs: [CONFIG_ETCH_TLS=y, CONFIG_APP_UPLOAD_PERIOD_S=3, CONFIG_APP_SIMULATED_SENSOR=y]
    harness: pytest
    harness_config:
      pytest_root: ["../tests/app/test_firmware.py::test_image[lifecycle]"]

  etch.board:
    build_only: true
    platform_allow:
      - nucleo_f439zi
      - nucleo_wb55rg
      - b_u585i_iot02a
      - b_u585i_iot02a/stm32u585xx/ns
      - nrf52840dk/nrf52840
      - nrf9151dk/nrf9151/ns
  etch.board.hash_shield_production:
    build_only: true
    platform_allow: [nucleo_f439zi]
    required_snippets: [etch-f439-hash]
    extra_args: [SHIELD=nxp_om_se05x, EXTRA_CONF_FILE=production.conf]
  etch.board.mcuboot:
    build_only: true
    sysbuild: true
    platform_allow: [nucleo_f439zi, nucleo_wb55rg, b_u585i_iot02a]
