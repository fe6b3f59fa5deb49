#include <etch/policy.h>

/* Chains whose coin has no value. */
static const uint32_t test_chains[] = {
	1337,     /* geth --dev, Ganache */
	31337,    /* Anvil, Hardhat */
	11155111, /* Sepolia */
	17000,    /* Holesky */
	560048,   /* Hoodi */
	421614,   /* Arbitrum Sepolia */
	84532,    /* Base Sepolia */
	59141,    /* Linea Sepolia */
	11155420, /* OP Sepolia */
	534351,   /* Scroll Sepolia */
	43113,    /* Avalanche Fuji */
	97,       /* BNB Smart Chain's testnet */
	10200,    /* Gnosis Chiado */
	80002,    /* Polygon Amoy */
};

bool etch_chain_is_for_testing(uint64_t chain_id)
{
	for (size_t i = 0; i < sizeof(test_chains) / sizeof(test_chains[0]); i++) {
		if (test_chains[i] == chain_id) {
			return true;
		}
	}
	return false;
}
