// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

import {Blake2b} from "./Blake2b.sol";
import {EtchProof} from "./EtchProof.sol";
import {StoringNotary} from "./StoringNotary.sol";

/// @title Calls the libraries as a user's contract would
contract LibraryProbe {
    /// @dev Fills the memory round the data first, which must not reach the hash.
    function blake2b(bytes memory data, bytes memory key, uint256 size)
        external
        view
        returns (bytes memory)
    {
        assembly {
            let tail := mod(mload(data), 32)
            let last := add(add(data, 32), sub(mload(data), tail))
            if tail { mstore(last, or(mload(last), shr(mul(8, tail), not(0)))) }
            for { let i := 0 } lt(i, 512) { i := add(i, 32) } { mstore(add(mload(0x40), i), not(0)) }
        }
        return Blake2b.hash(data, key, size);
    }

    function root(EtchProof.Proof calldata proof) external view returns (bytes32) {
        return EtchProof.root(proof);
    }

    function inRound(
        EtchProof.Proof calldata proof,
        EtchProof.Round calldata round,
        StoringNotary notary,
        address device
    ) external view returns (uint256) {
        return EtchProof.verifyInRound(proof, round, notary, device);
    }

    function read(EtchProof.Proof calldata proof, StoringNotary notary, address device)
        external
        view
        returns (uint256 committedAt, bytes memory payload, uint48 time, bool isUnix)
    {
        committedAt = EtchProof.verify(proof, notary, device);
        (payload, time, isUnix) = EtchProof.reading(proof.leaf);
    }
}

/// @title One transaction for each hash, alike in all else
contract HashProbe {
    event Hashed(bytes32 digest, uint256 gas);

    function keccak(bytes memory data) external {
        uint256 before = gasleft();
        emit Hashed(keccak256(data), before - gasleft());
    }

    function sha(bytes memory data) external {
        uint256 before = gasleft();
        emit Hashed(precompile(2, data), before - gasleft());
    }

    function ripemd(bytes memory data) external {
        uint256 before = gasleft();
        emit Hashed(precompile(3, data) << 96, before - gasleft());
    }

    function blake(bytes memory data) external {
        uint256 before = gasleft();
        emit Hashed(Blake2b.hash256(data), before - gasleft());
    }

    /// @dev Solidity's own sha256() and ripemd160() copy their input first, which would be unfair.
    function precompile(uint256 target, bytes memory data) private view returns (bytes32 digest) {
        assembly ("memory-safe") {
            if iszero(staticcall(gas(), target, add(data, 32), mload(data), 0, 32)) { revert(0, 0) }
            digest := mload(0)
        }
    }
}
