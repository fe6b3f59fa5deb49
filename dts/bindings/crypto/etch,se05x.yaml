description: An NXP SE050, SE051 or SE052 secure element that holds Etch's account key.

compatible: "etch,se05x"

include: i2c-device.yaml

properties:
  object-id:
    type: int
    default: 0x45544348
    description: |
      The id of the key in the chip, from 1 to 0x7bffffff. The default spells
      ETCH. A key can never be deleted, so a new account needs a new id.

  enable-gpios:
    type: phandle-array
    description: |
      A pin that is active while the chip runs. The driver keeps it inactive
      while the chip is idle, and pulses it to restart the chip. For ENA on an
      SE050 or SE051 use GPIO_ACTIVE_HIGH. For an SE052, NXP's middleware holds
      the host's pin low while the chip runs: with NXP's wiring, use
      GPIO_ACTIVE_LOW.
