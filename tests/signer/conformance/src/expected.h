/* From ethers, by tests/eth/differential/conformance.test.ts, which checks this file. */
#define EXPECTED_ADDRESS    "9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f"
#define EXPECTED_CALLS      "853b8244bc3c6480791e58678bc31ab21a1dc25175b4bfbefdf513fd528d967b"
#define EXPECTED_COMMITS    "05e169743aa14cd93677c13dba80ff2e12cf5a710702c0927424b7c087adb791"
#define EXPECTED_MESSAGES   "5982294e5fd728f1c36bd1fe8c7d4b15c73b299168f684a630b33fb9250ca13d"
#define EXPECTED_COMMITMENT "b5d102a99cff2615df0ddb48e644bcc77f6d6fbdc69cae0a7f7ac45f4bae8ca4"
#define EXPECTED_UPDATE     "4c5fbbb5f4072e15255c3db58ca08b493d156f9692ecbc1f5234178b0bbb8b71"
