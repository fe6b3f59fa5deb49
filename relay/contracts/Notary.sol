// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// @title Records which device vouched for which batch of readings, and when
/// @notice It has no owner and no state: the event is the record.
contract Notary {
    /// @param header Version, hash, stream, first index and count; see docs/protocol.md
    /// @param root The RFC 9162 tree hash of the batch's leaves
    event Committed(address indexed device, bytes32 header, bytes32 root);

    function commit(bytes32 header, bytes32 root) external virtual {
        emit Committed(msg.sender, header, root);
    }
}
