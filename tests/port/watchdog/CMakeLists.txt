cmake_minimum_required(VERSION 3.20)
include(../common/port.cmake)
project(etch_watchdog C)
include(../../support/headers.cmake)

target_sources(app PRIVATE src/main.c)
zephyr_link_libraries(-Wl,--wrap=etch_secp256k1_sign)
