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

    /// @dev The file's `round`, with its `roundEntry` and `roundPath`.
    struct Round {
        address aggregator;
        uint64 number;
        bytes signature;
        bytes entry;
        bytes32[] path;
    }

    uint256 private constant SIGNED_SIZE = 129;
    uint256 private constant MAX_S = 0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0;
    bytes32 private constant DOMAIN_TYPE =
        keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
    bytes32 private constant COMMITMENT_TYPE =
        keccak256("Commitment(bytes32 header,bytes32 root,address aggregator)");

    error BadHeader();
    error BadSignature();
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

    /// @notice Reverts unless the device signed this leaf at this index, and the round holds that.
    /// @return committedAt The time of the round's block
    function verifyInRound(Proof calldata proof, Round calldata round, StoringNotary notary, address device)
        internal
        view
        returns (uint256 committedAt)
    {
        bytes32 batchRoot = root(proof);
        address signer = signerOf(proof.header, batchRoot, round, address(notary));
        if (signer != device || signer == address(0)) revert BadSignature();
        if (!holds(round.entry, keccak256(bytes.concat(proof.header, batchRoot, round.signature)))) {
            revert NotCommitted();
        }
        bytes32 header = bytes32(bytes.concat(hex"8101", bytes8(round.number)));
        committedAt = notary.committedAt(round.aggregator, header, roundRoot(round, device));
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

    function signerOf(bytes32 header, bytes32 batchRoot, Round calldata round, address notary)
        private
        view
        returns (address)
    {
        bytes calldata signature = round.signature;
        if (signature.length != 65 || uint8(signature[64]) > 1) revert BadSignature();
        if (uint256(bytes32(signature[32:64])) > MAX_S) revert BadSignature();
        bytes32 signed = keccak256(abi.encode(COMMITMENT_TYPE, header, batchRoot, round.aggregator));
        signed = keccak256(bytes.concat(hex"1901", domainOf(notary), signed));
        return ecrecover(signed, 27 + uint8(signature[64]), bytes32(signature), bytes32(signature[32:64]));
    }

    function domainOf(address notary) private view returns (bytes32) {
        return keccak256(abi.encode(DOMAIN_TYPE, keccak256("Etch Notary"), keccak256("1"), block.chainid, notary));
    }

    /// @dev An audit ignores an entry of any other length, so no proof may rest on one.
    function holds(bytes calldata entry, bytes32 signedHash) private pure returns (bool) {
        if (entry.length % SIGNED_SIZE != 0 || entry.length > 256 * SIGNED_SIZE) return false;
        for (uint256 start = 0; start < entry.length; start += SIGNED_SIZE) {
            if (keccak256(entry[start:start + SIGNED_SIZE]) == signedHash) return true;
        }
        return false;
    }

    /// @dev The path runs from the root down, and the address's bits choose each turn.
    function roundRoot(Round calldata round, address device) private pure returns (bytes32 node) {
        if (round.path.length > 160) revert BadPath();
        node = sha256(abi.encodePacked(hex"00", device, sha256(round.entry)));
        for (uint256 depth = round.path.length; depth > 0; depth--) {
            bytes32 sibling = round.path[depth - 1];
            bool isRight = (uint160(device) >> (160 - depth)) & 1 == 1;
            node = sha256(isRight ? bytes.concat(hex"01", sibling, node) : bytes.concat(hex"01", node, sibling));
        }
    }

    function digest(uint8 hashId, bytes memory data) private view returns (bytes32) {
        if (hashId == 1) return sha256(data);
        return hashId == 2 ? keccak256(data) : Blake2b.hash256(data);
    }
}
