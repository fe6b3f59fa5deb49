// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// @title Records which device vouched for which batch of readings, and when
/// @notice It has no owner and no state: the events are the record.
contract Notary {
    struct Attestation {
        address device;
        string record;
    }

    /// @param header Version, hash, stream, first index and count; see docs/reviewers/protocol.md
    /// @param root The RFC 9162 tree hash of the batch's leaves
    event Committed(address indexed device, bytes32 header, bytes32 root);

    /// @notice Anyone may speak of any device. A verifier listens to the owner that it trusts.
    /// @param record JSON; see docs/operators/lifecycle.md
    event Attested(address indexed owner, address indexed device, string record);

    function commit(bytes32 header, bytes32 root) external virtual {
        emit Committed(msg.sender, header, root);
    }

    function attest(Attestation[] calldata attestations) external {
        for (uint256 i = 0; i < attestations.length; i++) {
            emit Attested(msg.sender, attestations[i].device, attestations[i].record);
        }
    }
}
