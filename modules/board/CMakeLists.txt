# Some boards erase the whole chip for each image: the key, the journal and the image before.
foreach(runner stm32cubeprogrammer openocd jlink pyocd nrfutil nrfjprog)
  get_property(arguments GLOBAL PROPERTY BOARD_RUNNER_ARGS_${runner})
  list(REMOVE_ITEM arguments --erase)
  set_property(GLOBAL PROPERTY BOARD_RUNNER_ARGS_${runner} ${arguments})
endforeach()

zephyr_include_directories(include)

if(CONFIG_ETCH_STM32_FLASH_ECC)
  zephyr_sources(stm32_ecc.c)
  if(CONFIG_MCUBOOT)
    zephyr_sources(mcuboot_ecc.c)
    zephyr_link_libraries(-Wl,--wrap=flash_area_read)
  endif()
endif()

if(CONFIG_SOC_SERIES_STM32WBX AND CONFIG_SOC_FLASH_STM32)
  zephyr_sources(stm32wb_flash.c)
  zephyr_link_libraries(-Wl,--wrap=flash_stm32_check_status -Wl,--wrap=flash_stm32_write_range)
endif()

if(CONFIG_BUILD_WITH_TFM AND CONFIG_TFM_BL2 AND CONFIG_SOC_SERIES_STM32U5X)
  include(tfm_stm32/options.cmake)
endif()

# Only the secure side can lock the debug port, and Zephyr does not pass these options to it.
if(CONFIG_BUILD_WITH_TFM AND (CONFIG_SOC_SERIES_NRF53X OR CONFIG_SOC_SERIES_NRF91X))
  set_property(TARGET zephyr_property_target APPEND PROPERTY TFM_CMAKE_OPTIONS
    -DNRF_APPROTECT=$<BOOL:${CONFIG_NRF_APPROTECT_LOCK}>
    -DNRF_SECURE_APPROTECT=$<BOOL:${CONFIG_NRF_SECURE_APPROTECT_LOCK}>
  )
endif()

if(CONFIG_ETCH AND NOT CONFIG_ARCH_POSIX)
  set(check ${PYTHON_EXECUTABLE} -B ${CMAKE_CURRENT_LIST_DIR}/scripts/check_build.py
    ${APPLICATION_BINARY_DIR} --zephyr ${ZEPHYR_BASE}
    --key-folders ${APPLICATION_CONFIG_DIR} ${WEST_TOPDIR}
    --modules ${ZEPHYR_MCUBOOT_MODULE_DIR} ${ZEPHYR_TRUSTED_FIRMWARE_M_MODULE_DIR}
  )
  if(SYSBUILD AND CONFIG_BOOTLOADER_MCUBOOT)
    list(APPEND check --mcuboot ${APPLICATION_BINARY_DIR}/../mcuboot)
  endif()
  set_property(GLOBAL APPEND PROPERTY extra_post_build_commands COMMAND ${check})
endif()
