cmake_minimum_required(VERSION 3.20)

# The etch snippet holds each board's partitions and link. Others given with -S follow it.
set(snippets etch ${SNIPPET})
list(REMOVE_DUPLICATES snippets)
set(SNIPPET ${snippets} CACHE STRING "Snippets" FORCE)

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_logger C)

target_sources(app PRIVATE src/main.c src/period.c src/senml.c src/thermometer.c)
target_compile_options(app PRIVATE -Werror)
