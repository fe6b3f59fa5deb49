if(NOT CONFIG_ETCH_SIGNER_PSA)
  return()
endif()

if(CONFIG_BUILD_WITH_TFM)
  message(FATAL_ERROR "Under TF-M, CONFIG_ETCH_SIGNER_PSA would let non-secure code have any "
    "digest signed. Use CONFIG_ETCH_SIGNER_TFM, which enforces the policy on the secure side.")
endif()

if(CONFIG_MBEDTLS_ENABLE_HEAP AND CONFIG_MBEDTLS_HEAP_SIZE LESS 8192)
  message(FATAL_ERROR "CONFIG_ETCH_SIGNER_PSA needs a CONFIG_MBEDTLS_HEAP_SIZE of at least 8192.")
endif()

zephyr_library_sources(psa_key.c zephyr.c)
