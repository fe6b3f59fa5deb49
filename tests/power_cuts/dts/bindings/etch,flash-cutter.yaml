description: Passes all access to the flash simulator, and cuts the power in the middle of some.

compatible: "etch,flash-cutter"

include: flash-controller.yaml
