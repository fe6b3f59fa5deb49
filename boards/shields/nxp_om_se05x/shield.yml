shield:
  name: nxp_om_se05x
  full_name: NXP OM-SE050ARD and OM-SE051ARD
  vendor: nxp
  supported_features:
    - crypto
