cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_eth)
include(../support/headers.cmake)

target_sources(app PRIVATE src/abi.c src/numbers.c src/transactions.c)
