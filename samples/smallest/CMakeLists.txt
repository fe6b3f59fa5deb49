cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(door_counter C)

target_sources(app PRIVATE src/main.c src/modem.c)
