cmake_minimum_required(VERSION 3.20)

# The etch snippet holds each board's partitions and link. Others given with -S follow it.
set(snippets etch ${SNIPPET})
list(REMOVE_DUPLICATES snippets)
set(SNIPPET ${snippets} CACHE STRING "Snippets" FORCE)

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_logger C)

target_sources(app PRIVATE src/main.c src/period.c src/range.c src/senml.c src/thermometer.c)
target_compile_options(app PRIVATE -Werror)

dt_alias(ambient PROPERTY ambient-temp0)
dt_alias(die PROPERTY die-temp0)
if(NOT CONFIG_APP_SIMULATED_SENSOR AND NOT ambient AND NOT die)
  message(WARNING "This image will record nothing: give the devicetree an ambient-temp0 or "
    "die-temp0 alias. For a test, set CONFIG_APP_SIMULATED_SENSOR.")
endif()
