cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(deep_sleep C)

target_sources(app PRIVATE src/main.c src/meter.c)
foreach(function seed public_key sign recover)
  zephyr_link_libraries(-Wl,--wrap=etch_secp256k1_${function})
endforeach()
zephyr_link_libraries(-Wl,--wrap=flash_area_read)
