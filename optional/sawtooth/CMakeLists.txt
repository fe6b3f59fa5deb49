zephyr_include_directories(include)

zephyr_library_named(etch_sawtooth)
zephyr_library_include_directories(../../modules/port/zephyr)
zephyr_library_sources(batch.c client.c intkey.c sha512.c zephyr/sawtooth.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_SHELL zephyr/shell.c)
