// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// Counts the payments that were made for each device, and passes them on to the operator.
contract Turnstile {
    struct Gate {
        uint32 payments;
        address lastPayer;
    }

    uint256 public constant PRICE = 0.001 ether;
    address public immutable operator = msg.sender;
    mapping(address device => Gate) public gates;

    function pay(address device) external payable {
        require(msg.value == PRICE, "pay the price");
        gates[device] = Gate(gates[device].payments + 1, msg.sender);
        (bool sent,) = operator.call{value: msg.value}("");
        require(sent, "the operator takes no payment");
    }
}
