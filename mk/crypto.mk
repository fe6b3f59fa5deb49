# The hashes and the curve.
$(eval $(call c_suite,crypto,$(wildcard tests/crypto/src/*.c)))
