#include <etch/stm32_pka.h>
#include <etch/zephyr_signer.h>

int etch_zephyr_key_open(struct etch_key *out, const struct etch_vault *vault,
			 const struct etch_entropy *entropy)
{
	static struct etch_stm32_pka pka;

	pka = (struct etch_stm32_pka){
		.bus = etch_zephyr_pka_bus(), .vault = vault, .entropy = entropy};
	*out = etch_stm32_pka_key(&pka);
	return 0;
}
