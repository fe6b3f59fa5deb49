zephyr_library_named(etch_port_common)
file(GLOB sources CONFIGURE_DEPENDS *.c)
zephyr_library_sources(${sources})
