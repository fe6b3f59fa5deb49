/* Between socket.c and socket_tls.c. */
#ifndef ETCH_PORT_SOCKET_TLS_H
#define ETCH_PORT_SOCKET_TLS_H

/** Turns what a socket call has just returned into its count, or a negative errno. */
int etch_socket_result(int result);

/** Loads the credential and sets the options. Call etch_credential_unload() after connecting. */
int etch_socket_prepare_tls(int fd, const char *host);

#endif
