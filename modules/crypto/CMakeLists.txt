zephyr_library_named(etch_crypto)

file(GLOB sources CONFIGURE_DEPENDS *.c)
zephyr_library_sources(${sources})

# Each kernel assembles to nothing unless cpu.h chooses it.
file(GLOB kernels CONFIGURE_DEPENDS *.S)
zephyr_library_sources_ifdef(CONFIG_CPU_CORTEX_M ${kernels})
