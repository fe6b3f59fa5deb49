# Part of TF-M's build, not Zephyr's.
get_filename_component(signer ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
get_filename_component(modules ${signer} DIRECTORY)
file(GLOB portable ${modules}/crypto/*.[cS] ${modules}/eth/*.c ${signer}/*.c)
file(GLOB includes ${modules}/*/include ${signer}/*/include)

# TF-M's linker scripts place a partition by the name of its library.
set(partition tfm_psa_rot_partition_etch)
add_library(${partition} STATIC
  ${portable}
  ${signer}/its/its_vault.c
  ${signer}/software/software_key.c
  ${signer}/tfm/service.c
  ${signer}/tfm/wire.c
  partition.c
  secure_clock.c
  ${CMAKE_BINARY_DIR}/generated/etch/auto_generated/intermedia_etch_signer.c
)
target_include_directories(${partition} PRIVATE
  ${includes} ${ETCH_GENERATED} ${CMAKE_BINARY_DIR}/generated/etch
)
target_compile_options(${partition} PRIVATE -O2 -include ${ETCH_GENERATED}/etch_partition_config.h)
target_link_libraries(${partition} PRIVATE platform_s psa_crypto_config tfm_config tfm_sprt)

target_sources(tfm_partitions INTERFACE
  ${CMAKE_BINARY_DIR}/generated/etch/auto_generated/load_info_etch_signer.c
)
target_include_directories(tfm_partitions INTERFACE ${CMAKE_BINARY_DIR}/generated/etch)
target_link_libraries(tfm_partitions INTERFACE ${partition})
