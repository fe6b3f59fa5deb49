// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// @title Fixes a reading now and shows it later
/// @notice A seal names its sender, so a copy of it is of no use to anyone else. The salt keeps a
/// short reading from being guessed: use 32 random bytes, once.
contract CommitReveal {
    error AlreadySealed();
    error NotSealed();
    error TooSoon();
    error AlreadyRevealed();

    event Sealed(address indexed device, bytes32 digest);
    event Revealed(address indexed device, bytes32 digest, uint64 sealedAt, bytes data);

    struct Seal {
        uint64 blockNumber;
        uint64 time;
        bool revealed;
    }

    mapping(address device => mapping(bytes32 digest => Seal)) public seals;

    /// @param digest keccak256(device ‖ salt ‖ data), where the device is the sender
    function seal(bytes32 digest) external {
        if (seals[msg.sender][digest].time != 0) revert AlreadySealed();
        seals[msg.sender][digest] = Seal(uint64(block.number), uint64(block.timestamp), false);
        emit Sealed(msg.sender, digest);
    }

    /// @notice Anyone who knows the salt may reveal, in a later block. The credit is the device's.
    function reveal(address device, bytes32 salt, bytes calldata data) external {
        bytes32 digest = keccak256(abi.encodePacked(device, salt, data));
        Seal storage entry = seals[device][digest];
        if (entry.time == 0) revert NotSealed();
        if (entry.blockNumber == block.number) revert TooSoon();
        if (entry.revealed) revert AlreadyRevealed();
        entry.revealed = true;
        emit Revealed(device, digest, entry.time, data);
    }
}
