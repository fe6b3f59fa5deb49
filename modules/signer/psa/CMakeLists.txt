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

if(CONFIG_ETCH_SIGNER_PSA_SPARE_BLOCKS)
  zephyr_library_sources(spare_blocks.c)
  set_property(SOURCE spare_blocks.c TARGET_DIRECTORY etch_signer PROPERTY COMPILE_OPTIONS -O2)
  zephyr_link_libraries(-Wl,--wrap=mbedtls_calloc -Wl,--wrap=mbedtls_zeroize_and_free)
endif()

if(CONFIG_ETCH_SIGNER_PSA_FAST)
  # Mbed TLS allocates, clears and copies a big number for almost every product.
  set(hot bignum.c bignum_core.c constant_time.c ecp.c ecp_curves.c platform_util.c)
  list(TRANSFORM hot PREPEND ${ZEPHYR_MBEDTLS_MODULE_DIR}/library/)
  list(APPEND hot ${ZEPHYR_BASE}/lib/heap/heap.c)
  # Mbed TLS's targets may come after ours.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY ${ZEPHYR_BASE} CALL set_property
    SOURCE ${hot} TARGET_DIRECTORY mbedTLSBase zephyr APPEND PROPERTY COMPILE_OPTIONS -O2)")
endif()
