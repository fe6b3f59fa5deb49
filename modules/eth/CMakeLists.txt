zephyr_library_named(etch_eth)
zephyr_library_sources(address.c data.c hex.c message.c rlp_reader.c rlp_writer.c tx.c u256.c)
