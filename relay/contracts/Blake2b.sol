// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// @title The whole of BLAKE2b (RFC 7693), on the compression precompile of EIP-152
library Blake2b {
    error BadSize();
    error NoPrecompile();

    // The initial state, as the precompile takes it: eight little-endian words.
    uint256 private constant IV_LOW =
        0x08c9bcf367e6096a3ba7ca8485ae67bb2bf894fe72f36e3cf1361d5f3af54fa5;
    uint256 private constant IV_HIGH =
        0xd182e6ad7f520e511f6c3e2b8c68059b6bbd41fbabd9831f79217e1319cde05b;

    function hash256(bytes memory data) internal view returns (bytes32 digest) {
        (digest,) = compressAll(data, 0, 32);
    }

    function hash512(bytes memory data) internal view returns (bytes32 first, bytes32 second) {
        return compressAll(data, 0, 64);
    }

    /// @param key 0 to 64 bytes
    /// @param size Of the digest: 1 to 64 bytes
    function hash(bytes memory data, bytes memory key, uint256 size)
        internal
        view
        returns (bytes memory digest)
    {
        if (size == 0 || size > 64 || key.length > 64) revert BadSize();
        if (key.length > 0) data = bytes.concat(key, new bytes(128 - key.length), data);
        (bytes32 first, bytes32 second) = compressAll(data, key.length, size);
        digest = bytes.concat(first, second);
        assembly ("memory-safe") {
            mstore(digest, size)
        }
    }

    /// @dev One 213-byte request serves every block, and the precompile writes each new state
    /// straight back into it: rounds at 0, state at 4, block at 68, count at 196, final at 212.
    function compressAll(bytes memory data, uint256 keySize, uint256 size)
        private
        view
        returns (bytes32 first, bytes32 second)
    {
        // Three bytes of the count are enough: 16 MiB of memory costs over 500 million gas.
        if (data.length > type(uint24).max) revert BadSize();
        bool ok = true;
        assembly ("memory-safe") {
            let request := mload(0x40)
            let parameters := or(or(shl(248, size), shl(240, keySize)), shl(224, 0x0101))
            mstore(request, shl(224, 12))
            mstore(add(request, 4), xor(IV_LOW, parameters))
            mstore(add(request, 36), IV_HIGH)
            mstore(add(request, 196), 0)

            let length := mload(data)
            let source := add(data, 32)
            for { let count := 128 } lt(count, length) { count := add(count, 128) } {
                mstore(add(request, 68), mload(source))
                mstore(add(request, 100), mload(add(source, 32)))
                mstore(add(request, 132), mload(add(source, 64)))
                mstore(add(request, 164), mload(add(source, 96)))
                mstore8(add(request, 196), count)
                mstore8(add(request, 197), shr(8, count))
                mstore8(add(request, 198), shr(16, count))
                ok := and(ok, staticcall(gas(), 9, request, 213, add(request, 4), 64))
                source := add(source, 128)
            }

            // Copying from past the end of calldata writes zeros.
            let left := sub(add(add(data, 32), length), source)
            calldatacopy(add(request, 68), calldatasize(), 128)
            for { let i := 0 } lt(i, left) { i := add(i, 32) } {
                let wanted := not(shr(mul(8, sub(left, i)), not(0)))
                mstore(add(add(request, 68), i), and(mload(add(source, i)), wanted))
            }
            mstore8(add(request, 212), 1)
            mstore8(add(request, 196), length)
            mstore8(add(request, 197), shr(8, length))
            mstore8(add(request, 198), shr(16, length))
            ok := and(ok, staticcall(gas(), 9, request, 213, add(request, 4), 64))
            // On a chain without the precompile, the call succeeds and returns nothing.
            ok := and(ok, eq(returndatasize(), 64))
            first := mload(add(request, 4))
            second := mload(add(request, 36))
        }
        if (!ok) revert NoPrecompile();
    }
}
