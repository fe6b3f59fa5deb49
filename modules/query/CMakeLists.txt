zephyr_library_named(etch_query)
zephyr_library_sources(client.c)
