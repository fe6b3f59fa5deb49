cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(neighbour C)

target_sources(app PRIVATE src/main.c src/own_tls.c src/own_update.c)
zephyr_link_libraries(-Wl,--wrap=z_impl_zsock_bind)
