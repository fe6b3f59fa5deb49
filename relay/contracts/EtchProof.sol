// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

import {Blake2b} from "./Blake2b.sol";
import {StoringNotary} from "./StoringNotary.sol";

/// @title Lets a contract check that a device committed a reading
library EtchProof {
    /// @dev The fields of the same names in a file from `etch proof`.
    struct Proof {
        bytes32 header;
        uint64 index;
        bytes leaf;
        bytes32[] path;
    }

    error BadHeader();
    error BadPath();
    error NotCommitted();
    error NotAReading();

    /// @notice Reverts unless the device committed this leaf at this index.
    /// @return committedAt The time of the commitment's block
    function verify(Proof calldata proof, StoringNotary notary, address device)
        internal
        view
        returns (uint256 committedAt)
    {
        committedAt = notary.committedAt(device, proof.header, root(proof));
        if (committedAt == 0) revert NotCommitted();
    }

    /// @notice Splits a leaf that holds a reading. It checks no proof.
    /// @return payload The bytes that the device recorded
    /// @return time In milliseconds, by the device's clock
    /// @return isUnix Whether that is Unix time, or time since boot
    function reading(bytes calldata leaf)
        internal
        pure
        returns (bytes calldata payload, uint48 time, bool isUnix)
    {
        if (leaf.length < 7 || leaf[0] & 0x6f != 0) revert NotAReading();
        // Bit 4 says that the leaf ends in a salt, which is no part of the reading.
        uint256 salt = leaf[0] & 0x10 != 0 ? 15 : 0;
        if (leaf.length < 7 + salt) revert NotAReading();
        return (leaf[7:leaf.length - salt], uint48(bytes6(leaf[1:7])), leaf[0] & 0x80 != 0);
    }

    /// @notice The root to which the path leads (RFC 9162, section 2.1.3.2).
    function root(Proof calldata proof) internal view returns (bytes32 node) {
        uint8 hashId = uint8(proof.header[1]);
        uint256 first = uint64(uint256(proof.header) >> 112);
        uint256 count = uint32(uint256(proof.header) >> 80);
        uint8 version = uint8(proof.header[0]);
        if (version == 0 || version > 2 || hashId == 0 || hashId > 3) revert BadHeader();
        if (proof.index < first || proof.index - first >= count) revert BadPath();

        uint256 position = proof.index - first;
        uint256 used = 0;
        node = digest(hashId, bytes.concat(hex"00", proof.leaf));
        for (uint256 last = count - 1; last > 0; last >>= 1) {
            bool isRight = position & 1 == 1;
            // A last node with no sibling rises unchanged.
            if (isRight || position < last) {
                if (used == proof.path.length) revert BadPath();
                bytes32 sibling = proof.path[used++];
                (bytes32 left, bytes32 right) = isRight ? (sibling, node) : (node, sibling);
                node = digest(hashId, bytes.concat(hex"01", left, right));
            }
            position >>= 1;
        }
        if (used != proof.path.length) revert BadPath();
    }

    function digest(uint8 hashId, bytes memory data) private view returns (bytes32) {
        if (hashId == 1) return sha256(data);
        return hashId == 2 ? keccak256(data) : Blake2b.hash256(data);
    }
}
