// What a host needs to join a job's servers: the key, a port, and the first server's addresses.
#ifndef RESIL_STAGER_TICKET_H
#define RESIL_STAGER_TICKET_H

#include "common/words.h"

#include <stdbool.h>
#include <sys/un.h>

enum { TICKET_KEY, TICKET_PORT, TICKET_ADDRESSES };
enum { KEY_DIGITS = 64 };

extern struct words ticket;

bool ticket_read(const char *text);
// An abstract socket, so only one server on a host can have it, and it leaves no file.
struct sockaddr_un ticket_server_name(void);

#endif
