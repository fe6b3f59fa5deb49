// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// @title Takes a payload that a device signed, from anyone who will pay the gas
/// @notice The signature is EIP-712, so it holds on one chain and one contract, and once.
/// Inherit from this and override `accept` to act on a payload.
contract SignedPayloads {
    error BadSignature();
    error AlreadyUsed();

    event Accepted(address indexed device, uint256 nonce, bytes data);

    bytes32 private constant DOMAIN_TYPE = keccak256(
        "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
    );
    bytes32 private constant PAYLOAD_TYPE = keccak256("Payload(uint256 nonce,bytes data)");
    uint256 private constant HALF_ORDER =
        0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0;

    // A bit for each nonce: payloads may arrive in any order, and 256 of them share a slot.
    mapping(address device => mapping(uint256 word => uint256 bits)) private used;

    /// @param signature r, a low s, and v as 0, 1, 27 or 28
    function submit(address device, uint256 nonce, bytes calldata data, bytes calldata signature)
        external
    {
        bytes32 payload = keccak256(abi.encode(PAYLOAD_TYPE, nonce, keccak256(data)));
        bytes32 digest = keccak256(bytes.concat(hex"1901", domainSeparator(), payload));
        if (signerOf(digest, signature) != device) revert BadSignature();
        if (isUsed(device, nonce)) revert AlreadyUsed();
        used[device][nonce >> 8] |= 1 << (nonce & 0xff);
        accept(device, nonce, data);
    }

    function isUsed(address device, uint256 nonce) public view returns (bool) {
        return used[device][nonce >> 8] >> (nonce & 0xff) & 1 == 1;
    }

    /// @notice What the device's policy must list before the device signs a payload.
    function domainSeparator() public view returns (bytes32) {
        return keccak256(
            abi.encode(DOMAIN_TYPE, keccak256("Etch"), keccak256("1"), block.chainid, address(this))
        );
    }

    function accept(address device, uint256 nonce, bytes calldata data) internal virtual {
        emit Accepted(device, nonce, data);
    }

    function signerOf(bytes32 digest, bytes calldata signature)
        private
        pure
        returns (address signer)
    {
        if (signature.length != 65) revert BadSignature();
        bytes32 s = bytes32(signature[32:64]);
        uint8 v = uint8(signature[64]);
        signer = ecrecover(digest, v < 2 ? v + 27 : v, bytes32(signature[:32]), s);
        if (signer == address(0) || uint256(s) > HALF_ORDER) revert BadSignature();
    }
}
