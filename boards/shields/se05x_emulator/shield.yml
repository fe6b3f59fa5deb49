shield:
  name: se05x_emulator
  full_name: Etch's model of an SE05x, on an emulated I2C bus
  vendor: etch
  supported_features:
    - crypto
