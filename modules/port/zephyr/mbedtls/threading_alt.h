/* Mbed TLS includes this by name, for its type of mutex. */
#ifndef ETCH_THREADING_ALT_H
#define ETCH_THREADING_ALT_H

/* Room for a k_mutex. Naming it would bring the kernel's macros into all of Mbed TLS. */
typedef struct {
	void *room[10];
} mbedtls_threading_mutex_t;

#endif
