#include "address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

static const uint8_t V4_PREFIX[12] = {[10] = 0xff, [11] = 0xff};

static void set_v4(uint8_t address[16], struct in_addr v4) {
    memcpy(address, V4_PREFIX, sizeof V4_PREFIX);
    memcpy(address + sizeof V4_PREFIX, &v4, sizeof v4);
}

bool address_is_v4(const uint8_t address[16]) {
    return memcmp(address, V4_PREFIX, sizeof V4_PREFIX) == 0;
}

static const char *objection_to(const uint8_t address[16]) {
    struct endpoint endpoint = address_endpoint(address, 0);
    bool is_v4 = address_is_v4(address);
    const struct in6_addr *v6 = &endpoint.v6.sin6_addr;
    if (is_v4 ? address[12] == 0 || address[12] >= 224
              : IN6_IS_ADDR_UNSPECIFIED(v6) || IN6_IS_ADDR_MULTICAST(v6))
        return "names no single host; give an address at which the others can reach the member";
    if (!is_v4 && IN6_IS_ADDR_LINKLOCAL(v6))
        return "is link-local; give a global or unique local IPv6 address";
    return NULL;
}

const char *address_parse(const char *text, uint8_t address[16]) {
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) == 1)
        set_v4(address, v4);
    else if (inet_pton(AF_INET6, text, address) != 1)
        return "is not a numeric IPv4 or IPv6 address; look a name up with `getent ahosts`";
    return objection_to(address);
}

static bool take_first(const struct ifaddrs *list, int family, uint8_t address[16]) {
    for (const struct ifaddrs *each = list; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != family ||
            (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
            continue;
        if (family == AF_INET)
            set_v4(address, ((const struct sockaddr_in *)(void *)each->ifa_addr)->sin_addr);
        else
            memcpy(address, &((const struct sockaddr_in6 *)(void *)each->ifa_addr)->sin6_addr, 16);
        if (!objection_to(address))
            return true;
    }
    return false;
}

void address_choose(uint8_t address[16]) {
    struct ifaddrs *list;
    if (getifaddrs(&list) != 0)
        list = NULL;
    if (!take_first(list, AF_INET, address) && !take_first(list, AF_INET6, address))
        set_v4(address, (struct in_addr){htonl(INADDR_LOOPBACK)});
    if (list)
        freeifaddrs(list);
}

struct address_text address_format(const uint8_t address[16]) {
    struct address_text result;
    bool is_v4 = address_is_v4(address);
    inet_ntop(is_v4 ? AF_INET : AF_INET6, address + (is_v4 ? sizeof V4_PREFIX : 0), result.text,
              sizeof result.text);
    return result;
}

struct endpoint address_endpoint(const uint8_t address[16], uint16_t port) {
    struct endpoint endpoint = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)},
                                .size = sizeof endpoint.v6};
    if (address_is_v4(address)) {
        endpoint.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
        endpoint.size = sizeof endpoint.v4;
        memcpy(&endpoint.v4.sin_addr, address + sizeof V4_PREFIX, sizeof endpoint.v4.sin_addr);
    } else {
        memcpy(&endpoint.v6.sin6_addr, address, sizeof endpoint.v6.sin6_addr);
    }
    return endpoint;
}

int address_bind(const uint8_t address[16], uint16_t *port, int type) {
    struct endpoint endpoint = address_endpoint(address, *port);
    int fd = socket(endpoint.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    // A member that restarts must not wait for its old connections to expire.
    if (type == SOCK_STREAM && *port != 0)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &endpoint.any, endpoint.size) != 0 ||
        getsockname(fd, &endpoint.any, &endpoint.size) != 0 ||
        (type == SOCK_STREAM && listen(fd, SOMAXCONN) != 0)) {
        int cause = errno;
        close(fd);
        errno = cause;
        return -1;
    }
    *port = ntohs(address_is_v4(address) ? endpoint.v4.sin_port : endpoint.v6.sin6_port);
    return fd;
}
