zephyr_library_named(etch_hash)
zephyr_library_sources_ifdef(CONFIG_ETCH_HASH_SOFTWARE provider_software.c)

if(NOT CONFIG_ETCH_HASH_SOFTWARE AND NOT CONFIG_ETCH_BATCH_HASH_SHA256)
  message(FATAL_ERROR "This hash provider has SHA-256 only. "
    "For another batch hash, set CONFIG_ETCH_HASH_SOFTWARE=y.")
endif()

if(CONFIG_ETCH_HASH_PSA)
  zephyr_library_sources(provider_psa.c)
  zephyr_library_link_libraries_ifdef(CONFIG_MBEDTLS mbedTLS)
  if(CONFIG_BUILD_WITH_TFM)
    zephyr_library_include_directories(
      $<TARGET_PROPERTY:tfm,TFM_BINARY_DIR>/api_ns/interface/include)
    add_dependencies(etch_hash tfm)
  endif()
endif()

if(CONFIG_ETCH_HASH_STM32)
  zephyr_library_sources(provider_stm32.c stm32_hash.c)
  if(CONFIG_ETCH_MODEL_STM32_HASH)
    # tests/models stands in for the peripheral.
  elseif(NOT CONFIG_DT_HAS_ST_STM32_HASH_ENABLED)
    message(FATAL_ERROR "CONFIG_ETCH_HASH_STM32 needs a HASH peripheral, "
      "and this board's devicetree has no enabled st,stm32-hash node.")
  elseif(CONFIG_SOC_SERIES_STM32F2X OR CONFIG_SOC_STM32F415XX OR CONFIG_SOC_STM32F417XX)
    message(FATAL_ERROR "This chip's HASH peripheral has no SHA-256.")
  elseif(CONFIG_BUILD_WITH_TFM)
    message(FATAL_ERROR "TF-M keeps the HASH peripheral for the secure side. "
      "Set CONFIG_ETCH_HASH_SOFTWARE=y or CONFIG_ETCH_HASH_PSA=y.")
  elseif(CONFIG_CRYPTO_STM32_HASH)
    message(FATAL_ERROR "Etch and Zephyr's crypto driver cannot share the HASH peripheral. "
      "Set CONFIG_CRYPTO_STM32_HASH=n.")
  else()
    zephyr_library_sources(stm32_hash_zephyr.c)
  endif()
endif()

if(CONFIG_ETCH_HASH_TINYCRYPT)
  if(NOT ZEPHYR_TINYCRYPT_MODULE_DIR)
    message(FATAL_ERROR "CONFIG_ETCH_HASH_TINYCRYPT needs the tinycrypt module, "
      "which Zephyr no longer ships. Add it to your west manifest.")
  endif()
  set(tinycrypt ${ZEPHYR_TINYCRYPT_MODULE_DIR}/lib)
  zephyr_library_include_directories(${tinycrypt}/include)
  zephyr_library_sources(provider_tinycrypt.c ${tinycrypt}/source/sha256.c
    ${tinycrypt}/source/utils.c)
endif()
