# The link to `etch bridge` on the Arduino header's UART, in place of the network.
name: etch-uart
append:
  EXTRA_DTC_OVERLAY_FILE: uart.overlay
