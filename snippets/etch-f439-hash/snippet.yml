# Batches hashed by the STM32F439's HASH peripheral.
name: etch-f439-hash
append:
  EXTRA_CONF_FILE: hash.conf
  EXTRA_DTC_OVERLAY_FILE: hash.overlay
