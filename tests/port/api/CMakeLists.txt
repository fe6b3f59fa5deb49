cmake_minimum_required(VERSION 3.20)
set(EXTRA_DTC_OVERLAY_FILE ragged.overlay)
include(../common/port.cmake)
project(etch_api C)
include(../../support/headers.cmake)

target_sources(app PRIVATE src/main.c src/queries.c)
