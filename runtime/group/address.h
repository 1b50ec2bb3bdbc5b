// The addresses on cards, as text and for sockets.
#ifndef RESIL_GROUP_ADDRESS_H
#define RESIL_GROUP_ADDRESS_H

#include "resil_group.h"

#include <netinet/in.h>

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
};

struct address_text {
    char text[INET6_ADDRSTRLEN];
};

// Returns what is wrong with `text`, in words that follow it, or null.
const char *address_parse(const char *text, uint8_t address[16]);
// The first IPv4 address of a running interface other than loopback, or else IPv6, or 127.0.0.1.
void address_choose(uint8_t address[16]);
bool address_is_v4(const uint8_t address[16]);
struct address_text address_format(const uint8_t address[16]);
struct endpoint address_endpoint(const uint8_t address[16], uint16_t port);

// Returns a socket that does not block, or -1 with errno. A port of 0 gets the system's choice.
int address_bind(const uint8_t address[16], uint16_t *port, int type);

#endif
