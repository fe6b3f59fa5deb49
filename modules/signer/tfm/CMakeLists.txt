if(NOT CONFIG_ETCH_SIGNER_TFM)
  return()
endif()

if(NOT CONFIG_BUILD_WITH_TFM)
  message(FATAL_ERROR "CONFIG_ETCH_SIGNER_TFM needs TF-M, which ${BOARD}${BOARD_QUALIFIERS} is not "
    "built with. Use a board target that ends in /ns, or another backend.")
endif()

if(CONFIG_ETCH_SIGNER_TFM_CORE_MHZ EQUAL 0)
  message(FATAL_ERROR "Set CONFIG_ETCH_SIGNER_TFM_CORE_MHZ to the fastest that the core of "
    "${CONFIG_SOC} can run. The secure side refills the budget by counting its cycles.")
endif()

zephyr_library_sources(client.c wire.c zephyr.c)

# Whether keys are development keys is fixed when the secure side is built. With TF-M's sample
# signing key, anyone can install a secure image that reads them.
set(GENUINE 0)
if(NOT (CONFIG_TFM_DUMMY_PROVISIONING OR CONFIG_QEMU_TARGET OR CONFIG_ETCH_SIGNER_TFM_TEST_KEY))
  string(CONFIGURE "${CONFIG_TFM_KEY_FILE_S}" key)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${key})
  execute_process(
    COMMAND ${PYTHON_EXECUTABLE} -B ${ZEPHYR_ETCH_MODULE_DIR}/modules/board/scripts/tfm_keys.py
      is-sample ${key} ${ZEPHYR_MCUBOOT_MODULE_DIR} ${ZEPHYR_TRUSTED_FIRMWARE_M_MODULE_DIR}
    OUTPUT_VARIABLE is_sample COMMAND_ERROR_IS_FATAL ANY
  )
  math(EXPR GENUINE "1 - ${is_sample}")
endif()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
configure_file(partition/etch_partition_config.h.in ${generated}/etch_partition_config.h)
configure_file(partition/manifest_list.yaml.in ${generated}/manifest_list.yaml @ONLY)

set_property(TARGET zephyr_property_target APPEND PROPERTY TFM_CMAKE_OPTIONS
  -DTFM_EXTRA_MANIFEST_LIST_FILES=${generated}/manifest_list.yaml
  -DTFM_EXTRA_PARTITION_PATHS=${CMAKE_CURRENT_LIST_DIR}/partition
  -DETCH_GENERATED=${generated}
)
