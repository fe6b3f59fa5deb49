// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// Takes a site survey from any device, and publishes it.
contract Survey {
    struct Probe {
        string name;
        int16[] centiCelsius;
    }

    event Reported(address indexed device, string site, Probe[] probes, bytes[2] notes);

    function report(string memory site, Probe[] memory probes, bytes[2] memory notes) external {
        emit Reported(msg.sender, site, probes, notes);
    }
}
