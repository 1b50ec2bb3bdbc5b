#include "stager/ticket.h"

#include "common/network.h"
#include <sodium.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct words ticket;

bool ticket_read(const char *text) {
    words_split(&ticket, text ? text : "");
    return ticket.count > TICKET_ADDRESSES && strlen(ticket.items[TICKET_KEY]) == KEY_DIGITS;
}

// Anyone can read the name, so it has only a hash of the key.
struct sockaddr_un ticket_server_name(void) {
    unsigned char hash[16];
    const char *host = network_own_name();
    crypto_generichash(hash, sizeof hash, (const unsigned char *)host, strlen(host),
                       (const unsigned char *)ticket.items[TICKET_KEY], KEY_DIGITS);
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    sodium_bin2hex(stpcpy(name.sun_path + 1, "resil-stage-"), 2 * sizeof hash + 1, hash,
                   sizeof hash);
    return name;
}
