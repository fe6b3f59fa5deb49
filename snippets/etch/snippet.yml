# Flash partitions and a link for each supported board. The files are in boards/.
name: etch
append:
  EXTRA_CONF_FILE: etch.conf
boards:
  /native_sim.*/:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/emulated/native_sim.overlay
  /qemu_cortex_m3.*/:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/emulated/qemu_cortex_m3.overlay
  /mps2/an386.*/:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/emulated/mps2_an386.overlay
  mps2/an521/cpu0/ns:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/emulated/mps2_an521_ns.overlay
  nucleo_f439zi/stm32f439xx:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/nucleo_f439zi/partitions.overlay
  nucleo_wb55rg/stm32wb55xx:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/nucleo_wb55rg/board.overlay
  b_u585i_iot02a/stm32u585xx:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/b_u585i_iot02a/board.overlay
  b_u585i_iot02a/stm32u585xx/ns:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/b_u585i_iot02a/ns.overlay
  nrf52840dk/nrf52840:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/nordic/nrf52840dk.overlay
  nrf9151dk/nrf9151/ns:
    append:
      EXTRA_DTC_OVERLAY_FILE: ../../boards/nordic/nrf9151dk_ns.overlay
