if(NOT CONFIG_ETCH_SIGNER_STM32_PKA)
  return()
endif()

zephyr_library_sources(pka.c zephyr.c)

if(CONFIG_ETCH_MODEL_STM32_PKA)
  # tests/models stands in for the peripheral.
elseif(NOT CONFIG_DT_HAS_ETCH_STM32_PKA_ENABLED)
  message(FATAL_ERROR "CONFIG_ETCH_SIGNER_STM32_PKA needs a PKA, and this board's devicetree has "
    "no enabled etch,stm32-pka node. No STM32F4, F7, H74x, L552 or U575 has one.")
elseif(CONFIG_SOC_STM32H523XX OR CONFIG_SOC_STM32H562XX OR CONFIG_SOC_STM32H563XX)
  message(FATAL_ERROR "This chip's PKA can verify signatures but cannot make them.")
elseif(CONFIG_BUILD_WITH_TFM)
  message(FATAL_ERROR "Under TF-M the PKA belongs to the secure side. Use the TF-M backend.")
else()
  zephyr_library_sources(zephyr_bus.c)
endif()
