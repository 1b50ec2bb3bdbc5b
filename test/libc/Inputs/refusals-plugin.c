// A prebuilt library that makes a refused call.
#include <sys/epoll.h>
#include <unistd.h>

int watch_events(void) {
    return close(epoll_create1(0));
}
