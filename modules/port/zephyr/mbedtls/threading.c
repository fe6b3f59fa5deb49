/* Gives Mbed TLS the kernel's mutexes, for its heap, PSA's key slots and its random generators. */
#include <mbedtls/threading.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>

BUILD_ASSERT(sizeof(mbedtls_threading_mutex_t) >= sizeof(struct k_mutex));

/* Mbed TLS frees some mutexes without a word, so they must stay off the kernel's object lists. */
static void init_mutex(mbedtls_threading_mutex_t *room)
{
	struct k_mutex *mutex = (struct k_mutex *)room;

	*mutex = (struct k_mutex)Z_MUTEX_INITIALIZER((*mutex));
}

static void free_mutex(mbedtls_threading_mutex_t *room)
{
}

static int lock_mutex(mbedtls_threading_mutex_t *room)
{
	return k_is_pre_kernel() ? 0 : k_mutex_lock((struct k_mutex *)room, K_FOREVER);
}

static int unlock_mutex(mbedtls_threading_mutex_t *room)
{
	return k_is_pre_kernel() ? 0 : k_mutex_unlock((struct k_mutex *)room);
}

static int set_mutexes(void)
{
	mbedtls_threading_set_alt(init_mutex, free_mutex, lock_mutex, unlock_mutex);
	return 0;
}

/* Before any driver can call PSA, and before Zephyr makes Mbed TLS's heap. */
SYS_INIT(set_mutexes, PRE_KERNEL_1, 0);
