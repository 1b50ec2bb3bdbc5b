#include "common/network.h"

#include "common/fail.h"
#include "common/process.h"
#include "common/text.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 3 };

static int listen_in(int family) {
    int listener = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (listen(listener, SOMAXCONN) == 0)
        return process_private_descriptor(listener);
    close(listener);
    return -1;
}

const char *network_own_name(void) {
    static char name[NI_MAXHOST];
    gethostname(name, sizeof name - 1);
    return name;
}

int network_listen(void) {
    int listener = listen_in(AF_INET6);
    return listener < 0 ? listen_in(AF_INET) : listener;
}

// It is at the same place in both families.
int network_port(int listener) {
    struct sockaddr_in6 own = {0};
    getsockname(listener, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    return ntohs(own.sin6_port);
}

static bool write_address(const struct sockaddr *address, char text[INET6_ADDRSTRLEN]) {
    return getnameinfo(address, sizeof(struct sockaddr_in6), text, INET6_ADDRSTRLEN, NULL, 0,
                       NI_NUMERICHOST) == 0;
}

static void print_addresses(FILE *stream, const struct ifaddrs *interfaces, int family) {
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
        char text[INET6_ADDRSTRLEN];
        if (at->ifa_addr && at->ifa_addr->sa_family == family && (at->ifa_flags & IFF_UP) &&
            !(at->ifa_flags & IFF_LOOPBACK) && write_address(at->ifa_addr, text) &&
            !strchr(text, '%'))
            fprintf(stream, " %s", text);
    }
}

char *network_own_addresses(void) {
    char *text = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&text, &size));
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) == 0) {
        print_addresses(stream, interfaces, AF_INET);
        print_addresses(stream, interfaces, AF_INET6);
        freeifaddrs(interfaces);
    }
    fputs(" 127.0.0.1", stream);
    fclose(stream);
    return text;
}

int network_accept(int listener, char address[INET6_ADDRSTRLEN]) {
    static const char mapped[] = "::ffff:";
    struct sockaddr_in6 peer;
    int connection = accept4(listener, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0 || !write_address((struct sockaddr *)&peer, address))
        *address = '\0';
    if (text_starts_with(address, mapped))
        memmove(address, address + strlen(mapped), strlen(address) - strlen(mapped) + 1);
    return connection;
}

int network_connect(const char *address, const char *port) {
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST}, *found;
    if (getaddrinfo(address, port, &wanted, &found) != 0)
        return -1;
    int connection = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connection >= 0 && connect(connection, found->ai_addr, found->ai_addrlen) != 0) {
        close(connection);
        connection = -1;
    }
    freeaddrinfo(found);
    return connection;
}
