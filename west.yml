manifest:
  version: "0.13"
  self:
    path: etch
  projects:
    - name: zephyr
      url: https://github.com/zephyrproject-rtos/zephyr
      revision: v4.3.0
      import:
        # Add your board's HAL here.
        name-allowlist:
          - cmsis_6
          - hal_nordic
          - hal_stm32
          - mbedtls
          - mcuboot
          - trusted-firmware-m
          - zcbor
