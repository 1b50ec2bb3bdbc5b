// Widens the moment between a server's bind and its listen.
#include <sys/syscall.h>
#include <unistd.h>

int listen(int socket, int backlog) {
    usleep(300000);
    return (int)syscall(SYS_listen, socket, backlog);
}
