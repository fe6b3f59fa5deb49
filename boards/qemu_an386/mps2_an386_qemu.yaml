identifier: mps2/an386/qemu
name: Arm MPS2 AN386 under QEMU
type: mcu
arch: arm
simulation:
  - name: qemu
toolchain:
  - zephyr
  - gnuarmemb
ram: 4096
flash: 4096
supported:
  - gpio
  - watchdog
vendor: arm
