# For MCUboot's own image: the same flash layout as the etch snippet gives the application.
name: etch-mcuboot
append:
  EXTRA_CONF_FILE: mcuboot.conf
boards:
  nucleo_f439zi/stm32f439xx:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/nucleo_f439zi/partitions.overlay
  nucleo_wb55rg/stm32wb55xx:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/nucleo_wb55rg/partitions.overlay
