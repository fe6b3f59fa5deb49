zephyr_library_named(etch_journal)
file(GLOB sources CONFIGURE_DEPENDS *.c)
zephyr_library_sources(${sources})
