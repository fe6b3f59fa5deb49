cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_selftest C)
include(../support/headers.cmake)

target_sources(app PRIVATE src/entropy.c src/flash.c src/signer.c src/watchdog.c)
target_sources(app PRIVATE ../support/signer_doubles.c)
target_include_directories(app PRIVATE ../../modules/port/zephyr)
target_compile_options(app PRIVATE -Werror)
