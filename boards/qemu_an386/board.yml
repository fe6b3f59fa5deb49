# Zephyr runs mps2/an386 only on Arm's FVP. This variant lets Twister run it under QEMU.
board:
  extend: mps2
  variants:
    - name: qemu
      qualifier: an386
