zephyr_library_named(etch_models)
zephyr_library_link_libraries(mbedTLS)
zephyr_include_directories(.)

zephyr_library_sources(model_curve.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_MODEL_STM32_PKA pka_model.c zephyr/pka.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_MODEL_STM32_HASH hash_model.c zephyr/hash.c)
zephyr_library_sources_ifdef(CONFIG_ETCH_MODEL_SE05X
  se05x_applet.c se05x_channel.c se05x_link.c zephyr/se05x.c)
