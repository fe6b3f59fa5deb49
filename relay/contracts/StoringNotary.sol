// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

import {Notary} from "./Notary.sol";

/// @title A Notary that other contracts can ask, at about twice the gas for each batch
contract StoringNotary is Notary {
    mapping(bytes32 commitment => uint256 timestamp) private times;

    function commit(bytes32 header, bytes32 root) external override {
        bytes32 key = keyOf(msg.sender, header, root);
        // A repeat must not revert, or the device would try for ever; the first time stands.
        if (times[key] == 0) times[key] = block.timestamp;
        emit Committed(msg.sender, header, root);
    }

    /// @return The time of the block in which the device first committed this, or 0
    function committedAt(address device, bytes32 header, bytes32 root)
        external
        view
        returns (uint256)
    {
        return times[keyOf(device, header, root)];
    }

    function keyOf(address device, bytes32 header, bytes32 root) private pure returns (bytes32) {
        return keccak256(abi.encode(device, header, root));
    }
}
