zephyr_include_directories(include)

zephyr_library_named(etch_passphrase)
zephyr_library_include_directories(../../modules/port/zephyr)
zephyr_library_link_libraries(mbedTLS)
zephyr_library_sources(key_lock.c pbkdf2.c zephyr/passphrase.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_PASSPHRASE_AESCTR_I aesctr.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_SHELL zephyr/shell.c)
