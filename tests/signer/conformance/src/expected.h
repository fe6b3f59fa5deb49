/* From ethers, by tests/eth/differential/conformance.test.ts, which checks this file. */
#define EXPECTED_ADDRESS  "9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f"
#define EXPECTED_CALLS    "853b8244bc3c6480791e58678bc31ab21a1dc25175b4bfbefdf513fd528d967b"
#define EXPECTED_COMMITS  "05e169743aa14cd93677c13dba80ff2e12cf5a710702c0927424b7c087adb791"
#define EXPECTED_MESSAGES "5982294e5fd728f1c36bd1fe8c7d4b15c73b299168f684a630b33fb9250ca13d"
#define EXPECTED_UPDATE   "c6bee8d8ddf7f207ad256a347419316b55cca36b2d686edf5ced578803f1df45"
