/* An application that counts door openings. The lines that name Etch are all that was added. */
#include <etch/etch.h>

#include <zephyr/kernel.h>

int main(void)
{
	int error = etch_init(NULL, NULL);

	for (unsigned int count = 1; error == 0 && count <= 3; count++) {
		char text[32];
		int size = snprintk(text, sizeof(text), "door opened %u", count);

		error = etch_record(NULL, text, size);
		printk("%s: %s\n", text, error == 0 ? "in the journal" : "not recorded");
		k_sleep(K_MSEC(100));
	}

	struct etch_status status;

	if (etch_status(&status) == 0) {
		printk("%u readings wait for the chain\n",
		       (unsigned int)(status.recorded - status.final));
	}
	return error;
}
