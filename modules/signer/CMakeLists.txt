zephyr_library_named(etch_signer)
zephyr_library_sources(budget.c digests.c guard.c guard_account.c policy.c test_chains.c
  vault_key.c)

if(CONFIG_ETCH OR NOT CONFIG_ETCH_SIGNER_NONE)
  if(NOT CONFIG_ENTROPY_HAS_DRIVER AND NOT CONFIG_TEST_RANDOM_GENERATOR)
    message(FATAL_ERROR "Etch needs random numbers, and ${BOARD} has no entropy driver. Set "
      "CONFIG_ENTROPY_GENERATOR, or CONFIG_TEST_RANDOM_GENERATOR for a development key.")
  endif()
  zephyr_library_sources(zephyr/services.c)
endif()

if(CONFIG_ETCH_SIGNER_PLAIN_STORAGE)
  foreach(option BUILD_WITH_TFM ETCH_SIGNER_PSA ETCH_SIGNER_SE05X ETCH_SIGNER_KEY_WRAPPER ETCH_TLS)
    if(CONFIG_${option})
      message(FATAL_ERROR "CONFIG_${option} needs PSA and its storage. Turn "
        "CONFIG_ETCH_SIGNER_PLAIN_STORAGE off.")
    endif()
  endforeach()
  zephyr_library_sources(zephyr/guarded.c)
elseif(CONFIG_ETCH_SIGNER_GUARD)
  zephyr_library_sources(its/its_vault.c zephyr/guarded.c zephyr/secure_storage.c)
endif()

if(CONFIG_ETCH_SIGNER_SECURE_STORAGE)
  if(CONFIG_SECURE_STORAGE_ITS_STORE_IMPLEMENTATION_NONE OR CONFIG_SETTINGS_NONE)
    message(FATAL_ERROR "Etch has nowhere to keep its key: ${BOARD} needs a flash driver, a "
      "storage_partition, and CONFIG_NVS for the settings subsystem.")
  endif()
  if(CONFIG_FLASH_HAS_EXPLICIT_ERASE AND (CONFIG_SECURE_STORAGE_ITS_STORE_IMPLEMENTATION_ZMS OR
     (CONFIG_SECURE_STORAGE_ITS_STORE_IMPLEMENTATION_SETTINGS AND CONFIG_SETTINGS_ZMS)))
    message(FATAL_ERROR "After a power cut, ZMS can write Etch's key over flash that is not "
      "erased. Keep secure storage in the settings, with CONFIG_SETTINGS_NVS.")
  endif()
  if(CONFIG_MBEDTLS_ENABLE_HEAP AND CONFIG_MBEDTLS_HEAP_SIZE LESS 1024)
    message(FATAL_ERROR "Secure storage needs a CONFIG_MBEDTLS_HEAP_SIZE of at least 1024.")
  endif()
endif()

if(CONFIG_BUILD_WITH_TFM)
  zephyr_library_include_directories($<TARGET_PROPERTY:tfm,TFM_BINARY_DIR>/api_ns/interface/include)
  add_dependencies(etch_signer tfm)

  # TF-M's default of 512 bytes does not hold ETCH_VAULT_ITEM_MAX.
  set(item_size 672)
  if(NOT CONFIG_TFM_ITS_MAX_ASSET_SIZE_OVERRIDE)
    set_property(TARGET zephyr_property_target APPEND PROPERTY TFM_CMAKE_OPTIONS
      -DITS_MAX_ASSET_SIZE=${item_size})
  elseif(CONFIG_TFM_ITS_MAX_ASSET_SIZE LESS item_size)
    message(FATAL_ERROR "Etch needs a CONFIG_TFM_ITS_MAX_ASSET_SIZE of at least ${item_size}.")
  endif()
else()
  zephyr_library_link_libraries_ifdef(CONFIG_MBEDTLS mbedTLS)
endif()

# Each backend is one folder, and adds nothing unless it is chosen.
file(GLOB backends */CMakeLists.txt)
foreach(backend ${backends})
  get_filename_component(folder ${backend} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
