dt_chosen(settings_partition PROPERTY zephyr,settings-partition)
dt_nodelabel(storage_partition NODELABEL storage_partition)
include(checks.cmake)

foreach(label etch_readings_partition etch_pending_partition)
  dt_nodelabel(path NODELABEL ${label})
  if(NOT DEFINED path)
    message(FATAL_ERROR "Etch needs a flash partition labelled ${label}. Build with `-S etch` on "
      "a supported board, or add it to the devicetree as docs/firmware/boards.md shows.")
  endif()
  unset(path)
endforeach()

zephyr_library_named(etch_port)
zephyr_library_sources(api.c claim.c device.c exchange.c firmware.c partition.c time_of_day.c upload.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_SIGNER_PLAIN_STORAGE store_plain.c)
zephyr_library_sources_ifndef(CONFIG_ETCH_SIGNER_PLAIN_STORAGE store_settings.c)
zephyr_library_sources_ifdef(CONFIG_SETTINGS lock.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_THREAD worker.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_LINK_MQTT broker.c link_mqtt.c socket.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_LINK_UART link_uart.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_QUERY query.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_SHELL shell.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_WATCHDOG watchdog.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_UPDATE update.c)
zephyr_library_sources_ifdef(CONFIG_MCUMGR lock_mcumgr.c)

if(CONFIG_SETTINGS_FCB OR (CONFIG_SETTINGS_NVS AND NOT CONFIG_NVS_INIT_BAD_MEMORY_REGION))
  zephyr_library_sources(claim_settings.c)
  zephyr_link_libraries(-Wl,--wrap=settings_backend_init)
endif()

if(CONFIG_SHELL)
  set(script ${CMAKE_CURRENT_LIST_DIR}/scripts/list_commands.cmake)
  set(commands ${CMAKE_CURRENT_BINARY_DIR}/application_commands.c)
  add_custom_command(OUTPUT ${commands} DEPENDS app ${script}
    COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:app> -DOUTPUT=${commands} -P ${script})
  zephyr_library_sources(lock_shell.c ${commands})
  zephyr_link_libraries(-Wl,--wrap=z_shell_find_cmd)
endif()

# Ahead of the commands that sign the image.
get_property(later GLOBAL PROPERTY extra_post_build_commands)
set_property(GLOBAL PROPERTY extra_post_build_commands
  COMMAND ${PYTHON_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/scripts/stamp_hash.py
    ${ZEPHYR_BINARY_DIR}/${CONFIG_KERNEL_BIN_NAME}.elf
  ${later})

# These change Mbed TLS's structures, so everything that includes its headers needs them.
if(CONFIG_ETCH_MBEDTLS_LOCKS)
  zephyr_compile_definitions(MBEDTLS_THREADING_C MBEDTLS_THREADING_ALT)
  zephyr_include_directories(mbedtls)
  zephyr_library_sources(mbedtls/threading.c)
  zephyr_library_link_libraries(mbedTLS)
endif()

if(CONFIG_ETCH_TLS)
  zephyr_library_sources(socket_tls.c tls.c)
  zephyr_library_sources_ifdef(CONFIG_ETCH_SHELL shell_tls.c)
  zephyr_library_sources_ifdef(CONFIG_ETCH_TLS_OFFLOAD credential_modem.c)
  zephyr_library_sources_ifdef(CONFIG_ETCH_TLS_MBEDTLS credential_mbedtls.c)
  zephyr_library_link_libraries_ifdef(CONFIG_ETCH_TLS_MBEDTLS mbedTLS)
endif()
