name: etch
build:
  cmake: .
  kconfig: Kconfig
  settings:
    board_root: .
    dts_root: .
    snippet_root: .
samples:
  - app
  - samples
tests:
  - tests
