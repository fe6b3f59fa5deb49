# Every other part of Etch selects this one.
if(NOT CONFIG_ETCH_CRYPTO)
  return()
endif()

# Applies to the libraries below, and not to Zephyr or the application.
add_compile_options(-Werror)

file(GLOB etch_includes modules/*/include modules/*/*/include)
zephyr_include_directories(${etch_includes})
if(CONFIG_ZTEST)
  zephyr_include_directories(tests/harness tests/support)
endif()

function(etch_module symbol directory)
  if(${symbol} AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/modules/${directory}/CMakeLists.txt)
    add_subdirectory(modules/${directory})
  endif()
endfunction()

etch_module(CONFIG_ETCH_CRYPTO crypto)
etch_module(CONFIG_ETCH_HASH hash)
etch_module(CONFIG_ETCH_ETH eth)
etch_module(CONFIG_ETCH_SIGNER signer)
etch_module(CONFIG_ETCH_JOURNAL journal)
etch_module(CONFIG_ETCH_ACCOUNT account)
etch_module(CONFIG_ETCH_NOTARY notary)
etch_module(CONFIG_ETCH_NOTARY port/common)
etch_module(CONFIG_ETCH port/zephyr)
add_subdirectory_ifdef(CONFIG_ETCH_MODELS tests/models)
add_subdirectory_ifdef(CONFIG_ETCH_PASSPHRASE optional/passphrase)
add_subdirectory_ifdef(CONFIG_ETCH_SAWTOOTH optional/sawtooth)
