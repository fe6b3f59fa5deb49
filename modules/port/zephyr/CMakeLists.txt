foreach(label storage_partition etch_readings_partition etch_pending_partition)
  dt_nodelabel(path NODELABEL ${label})
  if(NOT DEFINED path)
    message(FATAL_ERROR "Etch needs a flash partition labelled ${label}. Build with `-S etch` on "
      "a supported board, or add it to the devicetree as docs/firmware/boards.md shows.")
  endif()
  unset(path)
endforeach()

zephyr_library_named(etch_port)
zephyr_library_sources(api.c device.c exchange.c partition.c upload.c worker.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_LINK_MQTT broker.c link_mqtt.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_LINK_UART link_uart.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_SHELL shell.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_WATCHDOG watchdog.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_UPDATE update.c)

if(CONFIG_ETCH_TLS)
  if(NOT CONFIG_ETCH_TLS_SMALL_BUFFERS AND
      (CONFIG_MBEDTLS_SSL_MAX_CONTENT_LEN LESS 16384 OR CONFIG_MBEDTLS_HEAP_SIZE LESS 65536))
    message(FATAL_ERROR "For a broker's chain of certificates to fit, set "
      "CONFIG_MBEDTLS_SSL_MAX_CONTENT_LEN=16384 and CONFIG_MBEDTLS_HEAP_SIZE=65536.")
  endif()
  zephyr_library_sources(credential.c)
  zephyr_library_sources_ifdef(CONFIG_ETCH_SHELL shell_tls.c)
  zephyr_library_link_libraries(mbedTLS)
endif()
