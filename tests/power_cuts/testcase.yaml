tests:
  etch.power_cuts:
    tags: etch
    timeout: 600
    platform_allow: native_sim/native/64
    integration_platforms:
      - native_sim/native/64
    # The program restarts at each cut, which Ztest's own harness would take for a crash.
    harness: console
    harness_config:
      type: multi_line
      regex:
        - "swept \\d{3,} writes and erases"
        - "PROJECT EXECUTION SUCCESSFUL"
