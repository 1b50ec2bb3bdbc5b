// TCP between `resil` and its helpers on the job's hosts.
#ifndef RESIL_TOOL_NETWORK_H
#define RESIL_TOOL_NETWORK_H

#include <netinet/in.h>

const char *network_own_name(void);

// On every address, of both families if the system has IPv6. It does not block. Negative if it
// fails, with errno set.
int network_listen(void);
int network_port(int listener);
// This host's numeric addresses, loopback last, each after a space. The caller frees them.
char *network_own_addresses(void);

// The connection does not block. Negative if none is waiting.
int network_accept(int listener, char address[INET6_ADDRSTRLEN]);
// The connection blocks. Negative if it is not made within a few seconds.
int network_connect(const char *address, const char *port);

#endif
