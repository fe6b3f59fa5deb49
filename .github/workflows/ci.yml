name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: make test
    runs-on: ubuntu-24.04
    # The tests are written for the compilers, linters and servers of Debian 12.
    container:
      image: node:20-bookworm
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: make test

  twister:
    name: Twister, ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: native
            platforms: -p native_sim/native/64
          - name: QEMU
            platforms: -p qemu_cortex_m0 -p qemu_cortex_m3 -p mps2/an386/qemu
          - name: real boards, built only
            platforms: >-
              --build-only -p nucleo_f439zi -p nucleo_wb55rg
              -p b_u585i_iot02a -p b_u585i_iot02a/stm32u585xx/ns
              -p nrf52840dk/nrf52840 -p nrf9151dk/nrf9151/ns
    steps:
      # West puts Zephyr and its modules beside this folder.
      - uses: actions/checkout@v4
        with:
          path: etch
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: zephyrproject-rtos/action-zephyr-setup@v1
        with:
          app-path: etch
          toolchains: arm-zephyr-eabi
          ccache-cache-key: twister-${{ strategy.job-index }}
      - name: Install what the modules and the firmware's tests need
        working-directory: etch
        run: |
          west packages pip --install
          tests/harness/install-debian libmbedtls-dev mosquitto qemu-system-arm socat
          npm ci
      - name: Run Twister
        working-directory: etch
        run: west twister -T tests -T app -T samples --inline-logs --overflow-as-errors ${{ matrix.platforms }}
