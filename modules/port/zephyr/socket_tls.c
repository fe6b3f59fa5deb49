/* What Etch asks of a TLS socket, whether Mbed TLS or a modem is behind it. */
#include "socket_tls.h"

#include "credential.h"

#include <etch/error.h>

#include <zephyr/logging/log.h>
#include <zephyr/net/socket.h>
#include <zephyr/net/tls_credentials.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

static int set(int fd, int option, const void *value, size_t size)
{
	return MIN(etch_socket_result(zsock_setsockopt(fd, SOL_TLS, option, value, size)), 0);
}

static int require(int fd, int option, const char *name, const void *value, size_t size)
{
	int error = set(fd, option, value, size);

	if (error != 0) {
		LOG_ERR("The socket refuses %s (%d), and Etch does not connect without it", name,
			error);
	}
	return error;
}

/*
 * A resumed handshake shows no certificates, and Zephyr finds a session by address alone. So a
 * session is kept only while the name and the certificates stay as they were: these are its terms.
 */
static void allow_resumption(int fd, const uint8_t terms[32])
{
	static uint8_t cached_terms[32];
	static bool has_connected;
	const int any = 0;
	bool is_stale = has_connected && memcmp(terms, cached_terms, sizeof(cached_terms)) != 0;
	int mode = TLS_SESSION_CACHE_DISABLED;

	if (!is_stale || set(fd, TLS_SESSION_CACHE_PURGE, &any, sizeof(any)) == 0) {
		memcpy(cached_terms, terms, sizeof(cached_terms));
		has_connected = true;
		mode = TLS_SESSION_CACHE_ENABLED;
	}
	(void)set(fd, TLS_SESSION_CACHE, &mode, sizeof(mode));
}

int etch_socket_prepare_tls(int fd, const char *host)
{
	/* ECDHE with AES-GCM (RFC 5289). Zephyr would also offer static RSA and CBC. */
	static const int suites[] = {0xc02b, 0xc02c, 0xc02f, 0xc030};
	const sec_tag_t tag = CONFIG_ETCH_TLS_SEC_TAG;
	const int verify = TLS_PEER_VERIFY_REQUIRED;
	const size_t host_size = strlen(host) + 1;
	struct etch_sha256 hash;
	uint8_t terms[32];

	etch_sha256_init(&hash);
	etch_sha256_update(&hash, (const uint8_t *)host, host_size);
	RETURN_IF_ERROR(etch_credential_load(&hash));
	etch_sha256_final(&hash, terms);

	RETURN_IF_ERROR(require(fd, TLS_PEER_VERIFY, "TLS_PEER_VERIFY", &verify, sizeof(verify)));
	RETURN_IF_ERROR(require(fd, TLS_SEC_TAG_LIST, "TLS_SEC_TAG_LIST", &tag, sizeof(tag)));
	RETURN_IF_ERROR(require(fd, TLS_HOSTNAME, "TLS_HOSTNAME", host, host_size));
	if (IS_ENABLED(CONFIG_ETCH_TLS_OFFLOAD)) {
		/* None of Zephyr's own offloaded drivers takes a list. */
		(void)set(fd, TLS_CIPHERSUITE_LIST, suites, sizeof(suites));
	} else {
		RETURN_IF_ERROR(require(fd, TLS_CIPHERSUITE_LIST, "TLS_CIPHERSUITE_LIST", suites,
					sizeof(suites)));
	}
	if (IS_ENABLED(CONFIG_ETCH_TLS_RESUME)) {
		allow_resumption(fd, terms);
	}
	return 0;
}
