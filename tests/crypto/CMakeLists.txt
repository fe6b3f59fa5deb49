cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_crypto_test)
include(../support/headers.cmake)

file(GLOB sources src/*.c)
target_sources(app PRIVATE ${sources})
