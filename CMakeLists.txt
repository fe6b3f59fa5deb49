# This one serves MCUboot's image too.
add_subdirectory_ifdef(CONFIG_ETCH_BOARD modules/board)

# Every other part of Etch selects this one.
if(NOT CONFIG_ETCH_CRYPTO)
  return()
endif()

# Applies to the libraries below, and not to Zephyr or the application.
add_compile_options(-Werror)

file(GLOB etch_includes modules/*/include modules/*/*/include)
include_directories(${etch_includes})

# An application gets the API, Ethereum's encodings, and what a key backend of its own needs.
# One that takes the portable libraries without CONFIG_ETCH gets their headers.
if(CONFIG_ETCH)
  foreach(module api crypto eth signer signer/software port/zephyr)
    zephyr_include_directories(modules/${module}/include)
  endforeach()
else()
  list(FILTER etch_includes EXCLUDE REGEX "modules/util/include$")
  zephyr_include_directories(${etch_includes})
endif()

add_subdirectory(modules/crypto)
add_subdirectory_ifdef(CONFIG_ETCH_HASH modules/hash)
add_subdirectory_ifdef(CONFIG_ETCH_ETH modules/eth)
add_subdirectory_ifdef(CONFIG_ETCH_SIGNER modules/signer)
add_subdirectory_ifdef(CONFIG_ETCH_JOURNAL modules/journal)
add_subdirectory_ifdef(CONFIG_ETCH_ACCOUNT modules/account)
add_subdirectory_ifdef(CONFIG_ETCH_NOTARY modules/notary)
add_subdirectory_ifdef(CONFIG_ETCH_QUERY modules/query)
add_subdirectory_ifdef(CONFIG_ETCH_NOTARY modules/port/common)
add_subdirectory_ifdef(CONFIG_ETCH modules/port/zephyr)
add_subdirectory_ifdef(CONFIG_ETCH_MODELS tests/models)
zephyr_sources_ifdef(CONFIG_ETCH_MODEL_MODEM tests/models/zephyr/modem.c)
add_subdirectory_ifdef(CONFIG_ETCH_PASSPHRASE optional/passphrase)
add_subdirectory_ifdef(CONFIG_ETCH_SAWTOOTH optional/sawtooth)

# The curve and the signer stay as compiled: their defences were checked in that form.
if(CONFIG_ETCH_LTO)
  foreach(library etch_account etch_eth etch_journal etch_notary etch_port)
    target_compile_options(${library} PRIVATE -flto -ffat-lto-objects)
  endforeach()
  zephyr_link_libraries(-flto -ffunction-sections -fdata-sections)
endif()
