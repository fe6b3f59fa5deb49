# Stops a configuration in which Etch would harm the application's data, or give its key away.
# The includer looks up settings_partition and storage_partition in the devicetree.

# Kconfig cannot tell what the application asked for from what Etch implied, but its files can.
set(asked "")
foreach(file ${merge_config_files})
  file(STRINGS ${file} lines REGEX "^(# )?CONFIG_(NVS|FCB|ZMS|FILE_SYSTEM|SETTINGS)")
  list(APPEND asked ${lines})
endforeach()

if(NOT settings_partition AND NOT storage_partition)
  message(FATAL_ERROR "Etch needs a flash partition labelled storage_partition. Build with "
    "`-S etch` on a supported board, or add it to the devicetree as docs/firmware/boards.md shows.")
endif()

if(CONFIG_ETCH_SIGNER_PLAIN_STORAGE)
  if(NOT storage_partition OR (CONFIG_SETTINGS AND
      (NOT settings_partition OR settings_partition STREQUAL storage_partition)))
    message(FATAL_ERROR "CONFIG_ETCH_SIGNER_PLAIN_STORAGE takes all of storage_partition. The "
      "settings, which the shell, MCUmgr and the MQTT link need too, must have another: choose it "
      "as zephyr,settings-partition in the devicetree.")
  endif()
  if(asked MATCHES "CONFIG_(NVS|FCB|ZMS|FILE_SYSTEM)=y" AND NOT settings_partition)
    message(WARNING "CONFIG_ETCH_SIGNER_PLAIN_STORAGE keeps the key in storage_partition. "
      "CONFIG_${CMAKE_MATCH_1} would erase it if you mount that partition.")
  endif()
elseif(asked MATCHES "CONFIG_(NVS|FCB|ZMS|FILE_SYSTEM)=y" AND NOT settings_partition)
  set(store ${CMAKE_MATCH_1})
  if(NOT asked MATCHES "CONFIG_SETTINGS=y")
    message(FATAL_ERROR "The application uses CONFIG_${store}, and Etch would put Zephyr's "
      "settings in storage_partition. If that partition is free or holds settings already, set "
      "CONFIG_SETTINGS=y. If not, choose another as zephyr,settings-partition in the devicetree.")
  endif()
endif()

if(CONFIG_NVS_DATA_CRC AND asked MATCHES "CONFIG_NVS=y" AND NOT asked MATCHES "NVS_DATA_CRC")
  message(FATAL_ERROR "CONFIG_NVS_DATA_CRC changes how NVS stores data, so Etch will not choose "
    "it for an application that uses NVS. Set it to n if your devices hold data that was written "
    "without it, and to y if they are new or already run Etch.")
endif()

if(CONFIG_SETTINGS_RETENTION OR CONFIG_SETTINGS_NONE)
  message(FATAL_ERROR "Etch needs a settings backend that outlives a power cut, such as NVS.")
endif()

# A snippet's overlay comes after the application's, and would win.
if(CONFIG_ETCH_SNIPPET)
  foreach(file ${DTC_OVERLAY_FILE_AS_LIST})
    get_filename_component(file ${file} ABSOLUTE BASE_DIR ${APPLICATION_SOURCE_DIR})
    file(STRINGS ${file} lines REGEX "partition@|&[a-z0-9_]+_partition *[{;]")
    list(FILTER lines EXCLUDE REGEX "= *&")
    if(lines)
      message(FATAL_ERROR "${file} lays out the flash, and so does `-S etch`. Leave the snippet "
        "out, and add Etch's partitions to your overlay as docs/firmware/boards.md shows.")
    endif()
  endforeach()
endif()

if(CONFIG_ETCH_SNIPPET_MOVES_STORAGE AND NOT CONFIG_ETCH_ALLOW_STORAGE_MOVE
    AND asked MATCHES "CONFIG_(NVS|FCB|ZMS|FILE_SYSTEM|SETTINGS)=y")
  message(FATAL_ERROR "The application uses CONFIG_${CMAKE_MATCH_1}, and on this board `-S etch` "
    "moves storage_partition, so a device would lose what it has stored there. If your devices "
    "are new or were already built with the snippet, set CONFIG_ETCH_ALLOW_STORAGE_MOVE=y. If "
    "not, leave the snippet out, as docs/firmware/neighbours.md shows.")
endif()

# The lower priority gets the TLS socket. A driver that got it unasked might check nothing.
if(CONFIG_ETCH_TLS_MBEDTLS AND CONFIG_NET_SOCKETS_OFFLOAD
    AND NOT CONFIG_NET_SOCKETS_TLS_PRIORITY LESS CONFIG_NET_SOCKETS_OFFLOAD_PRIORITY)
  message(FATAL_ERROR "The offloaded driver would take Etch's TLS socket from Mbed TLS. For TLS "
    "in the modem, set CONFIG_ETCH_TLS_OFFLOAD=y. For Mbed TLS, set "
    "CONFIG_NET_SOCKETS_TLS_PRIORITY below ${CONFIG_NET_SOCKETS_OFFLOAD_PRIORITY}.")
endif()

if(CONFIG_ETCH_TLS_OFFLOAD)
  if(NOT CONFIG_NET_SOCKETS_OFFLOAD OR (CONFIG_NET_SOCKETS_SOCKOPT_TLS
      AND CONFIG_NET_SOCKETS_TLS_PRIORITY LESS CONFIG_NET_SOCKETS_OFFLOAD_PRIORITY))
    message(FATAL_ERROR "CONFIG_ETCH_TLS_OFFLOAD needs a driver with CONFIG_NET_SOCKETS_OFFLOAD, "
      "and CONFIG_NET_SOCKETS_TLS_PRIORITY above CONFIG_NET_SOCKETS_OFFLOAD_PRIORITY.")
  endif()
  # The eS-WiFi's driver takes the broker's name and ignores it. The others refuse.
  foreach(driver WIFI_ESWIFI MODEM_UBLOX_SARA MODEM_QUECTEL_BG9X MODEM_SIM7080)
    if(CONFIG_${driver})
      message(FATAL_ERROR "The driver of CONFIG_${driver} cannot check a broker's name. Turn "
        "CONFIG_ETCH_TLS_OFFLOAD off, and Mbed TLS will run over its sockets.")
    endif()
  endforeach()
endif()

if(CONFIG_ETCH_TLS_MBEDTLS AND NOT CONFIG_ETCH_TLS_SMALL_BUFFERS)
  math(EXPR heap "16384 + 49152 * ${CONFIG_NET_SOCKETS_TLS_MAX_CONTEXTS}")
  if(CONFIG_MBEDTLS_SSL_MAX_CONTENT_LEN LESS 16384 OR CONFIG_MBEDTLS_HEAP_SIZE LESS 65536)
    message(FATAL_ERROR "For a broker's chain of certificates to fit, set "
      "CONFIG_MBEDTLS_SSL_MAX_CONTENT_LEN=16384 and CONFIG_MBEDTLS_HEAP_SIZE=${heap}.")
  elseif(CONFIG_MBEDTLS_HEAP_SIZE LESS heap)
    message(WARNING "${CONFIG_NET_SOCKETS_TLS_MAX_CONTEXTS} TLS connections at once need "
      "CONFIG_MBEDTLS_HEAP_SIZE=${heap}. If Etch's is the only one, set "
      "CONFIG_NET_SOCKETS_TLS_MAX_CONTEXTS=1.")
  endif()
endif()

# The lock stands in front of the shell and MCUmgr. These go round both.
if(CONFIG_ETCH_PRODUCTION)
  foreach(option DEBUG_COREDUMP GDBSTUB SEMIHOST USB_DFU_ENABLE_UPLOAD USBD_DFU_ENABLE_UPLOAD
      MBEDTLS_DEBUG)
    if(CONFIG_${option})
      message(FATAL_ERROR "CONFIG_${option} gives out memory, flash or keys, even on a locked "
        "device. Turn it off in a production image.")
    endif()
  endforeach()
  if(CONFIG_LTO AND CONFIG_SHELL)
    message(FATAL_ERROR "CONFIG_LTO can inline the shell's look-up of commands past Etch's lock. "
      "Turn it or the shell off in a production image.")
  endif()
endif()

if(CONFIG_NET_NATIVE_OFFLOADED_SOCKETS AND CONFIG_MINIMAL_LIBC)
  message(FATAL_ERROR "The host's sockets need more of libc than CONFIG_MINIMAL_LIBC has. For "
    "native_sim, set CONFIG_EXTERNAL_LIBC=y.")
endif()
