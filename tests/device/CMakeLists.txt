cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_device_tests)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
set(support cut_life.c model_relay.c ram_flash.c rig.c signer_doubles.c)
list(TRANSFORM support PREPEND ../support/)
target_sources(app PRIVATE ${sources} ${support})
target_compile_options(app PRIVATE -Werror)
