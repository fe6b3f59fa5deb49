zephyr_library_named(etch_eth)
zephyr_library_sources(
  abi.c abi_decode.c abi_value.c address.c data.c hex.c message.c rlp_reader.c rlp_writer.c tx.c
  typed_data.c u256.c
)
