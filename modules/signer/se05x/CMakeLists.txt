if(NOT CONFIG_ETCH_SIGNER_SE05X)
  return()
endif()

if(NOT CONFIG_DT_HAS_ETCH_SE05X_ENABLED)
  message(FATAL_ERROR "CONFIG_ETCH_SIGNER_SE05X needs an SE05x, and this board's devicetree has "
    "no enabled etch,se05x node. Add one, or build with --shield nxp_om_se05x.")
endif()

zephyr_library_sources(binding.c factory_keys.c key.c scp03.c session.c t1.c tlv.c zephyr.c)
