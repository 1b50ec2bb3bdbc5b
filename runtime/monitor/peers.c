#include "monitor/peers.h"

#include "base/context.h"
#include "job/job.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// When it was started, in clock ticks since the boot; 0 if there is no such process.
static uint64_t birth_of(pid_t pid) {
    enum { FIELDS_AFTER_NAME = 20 };
    char path[64], text[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *at = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (fd >= 0)
        close(fd);
    for (int field = 0; at && field < FIELDS_AFTER_NAME; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

struct peer peers_describe_self(struct resil_group_card card) {
    return (struct peer){card, context_node(), birth_of(getpid()), getpid()};
}

// The hosts stand in a ring, by their hashes. Gives the own one if there is no other.
static uint64_t node_after(const struct peer *all, int count, uint64_t node) {
    uint64_t next = node;
    for (int i = 0; i < count; i++)
        if (all[i].node - node - 1 < next - node - 1)
            next = all[i].node;
    return next;
}

void peers_choose(const struct peer *all, int count, struct buffer hosts[WATCHED_HOSTS]) {
    uint64_t own = context_node(), node = own;
    for (int host = 0; host < WATCHED_HOSTS; host++)
        hosts[host].size = 0;
    for (int host = 0; host < WATCHED_HOSTS && (!host || node != own); host++) {
        for (int i = 0; i < count; i++)
            if (all[i].node == node)
                buffer_append(&hosts[host], &all[i], sizeof *all);
        node = node_after(all, count, node);
    }
}

bool peers_kill(const struct peer *peer) {
    pid_t pid = (pid_t)peer->pid;
    return peer->birth && birth_of(pid) == peer->birth && kill(pid, SIGKILL) == 0;
}

static bool find_address(const struct ifaddrs *all, int family, char text[INET6_ADDRSTRLEN]) {
    for (const struct ifaddrs *at = all; at; at = at->ifa_next)
        if (at->ifa_addr && at->ifa_addr->sa_family == family &&
            strcmp(at->ifa_name, settings.group_interface) == 0 &&
            getnameinfo(at->ifa_addr, sizeof(struct sockaddr_in6), text, INET6_ADDRSTRLEN, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            !strchr(text, '%'))
            return true;
    return false;
}

const char *peers_address(bool is_one_host, struct problem *problem) {
    static char text[INET6_ADDRSTRLEN];
    if (!settings.group_interface)
        return is_one_host ? "127.0.0.1" : NULL;
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    if (!find_address(all, AF_INET, text) && !find_address(all, AF_INET6, text))
        problem_set(
            problem,
            "it has no address on %s; give --group-interface a name that `ip address` lists",
            settings.group_interface);
    freeifaddrs(all);
    return text;
}
