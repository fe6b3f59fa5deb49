cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_accelerator C)
include(../../support/headers.cmake)

file(READ ../../../optional/accelerator/measured.json measured)
string(JSON instructions GET ${measured} zephyrWakeInstructions)
target_compile_definitions(app PRIVATE MODELLED=${instructions})
target_sources(app PRIVATE src/wake.c)
