cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_sawtooth C)
include(../../support/headers.cmake)

target_sources(app PRIVATE src/client.c src/zephyr.c ../../support/signer_doubles.c)
