tests:
  etch.passphrase:
    tags: etch
    platform_allow: [native_sim/native/64]
