cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_passphrase C)
include(../../support/headers.cmake)

set(support model_relay.c ram_flash.c rig.c signer_doubles.c)
list(TRANSFORM support PREPEND ../../support/)
target_sources(app PRIVATE src/hashes.c src/lock.c src/zephyr.c ../../../optional/passphrase/aesctr.c ${support})

target_include_directories(app PRIVATE ../../../modules/port/zephyr)
