cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_comparison)
include(../support/headers.cmake)

target_sources(app PRIVATE src/hashes.c src/main.c src/meter.c src/transactions.c
  ../support/signer_doubles.c)
target_sources_ifdef(CONFIG_ETCH_SIGNER_GUARD app PRIVATE src/key.c)
target_sources_ifdef(CONFIG_ETCH_MODELS app PRIVATE src/models.c)
target_compile_options(app PRIVATE -Werror)

# The doubles take only a random generator from the test harness, so they can do without Ztest.
set_source_files_properties(../support/signer_doubles.c PROPERTIES COMPILE_OPTIONS -U__ZEPHYR__)
