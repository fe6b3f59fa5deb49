description: |
  The public key accelerator of an STM32, as Etch's signer. The driver takes
  the version of the peripheral from ST's headers.

compatible: "etch,stm32-pka"

include: [base.yaml, reset-device.yaml]

properties:
  reg:
    required: true
  clocks:
    required: true
  resets:
    required: true
  interrupts:
    required: true
