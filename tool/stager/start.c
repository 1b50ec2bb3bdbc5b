#include "stager/start.h"

#include "base/clock.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "stage/client/programs.h"
#include "stage/client/tls.h"
#include "stager/local.h"
#include "stager/stager.h"
#include "stager/ticket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The audit library adds what a program needs beyond this, where the loader lets it see that.
enum { TLS_ROOM = __GLIBC_PREREQ(2, 36) ? 8 << 10 : 64 << 10 };
enum { EXIT_CANNOT_RUN = 127, LISTEN_SECONDS = 10 };

static void start_server_unless_running(void) {
    int listener = local_claim_socket();
    if (listener < 0)
        return;
    listener = process_private_descriptor(listener);
    if (process_fork_daemon(listener)) {
        for (int stream = 0; stream <= STDERR_FILENO; stream++)
            open("/dev/null", O_RDWR);
        if (chdir("/") == 0)
            member_run(listener);
        _exit(EXIT_SUCCESS);
    }
    close(listener);
}

static void add_to_list(const char *variable, const char *item, bool goes_first) {
    const char *before = text_from_environment(variable);
    char *list = !before
                     ? text_format("%s", item)
                     : text_format("%s:%s", goes_first ? item : before, goes_first ? before : item);
    setenv(variable, list, 1);
    free(list);
}

// The audit library takes the two names for itself, and finds the file if a space keeps its
// directory out of LD_PRELOAD. It must come first, to be given the loader's own buffers.
static void load_libraries(void) {
    const char *audits = text_from_environment("LD_AUDIT");
    if (audits && strstr(audits, AUDIT_LIBRARY))
        return;
    char *directory = path_in_installation("lib");
    const char *usable = strchr(directory, ' ') ? "" : directory;
    char *audit = text_format("%s/" AUDIT_LIBRARY, directory);
    char *preload = text_format("%s/./" PRELOAD_LIBRARY ":%s/" PRELOAD_LIBRARY, usable, usable);
    add_to_list("LD_AUDIT", audit, true);
    add_to_list("LD_PRELOAD", preload, false);
    tls_make_room(TLS_ROOM);
    free(preload);
    free(audit);
    free(directory);
}

static bool find_cache(void) {
    if (!ticket_read(getenv(TICKET_VARIABLE)))
        return false;
    start_server_unless_running();
    struct sockaddr_un server = ticket_server_name();
    char answer[CACHE_PATH_SIZE + 1] = "";
    // The process that has taken the server's name may not have begun to listen yet.
    for (double deadline = clock_now() + LISTEN_SECONDS;
         client_ask(&server, ASK_FOR_CACHE, "", answer, sizeof answer - 1) < 0 &&
         errno == ECONNREFUSED && clock_now() < deadline;
         start_server_unless_running())
        poll(NULL, 0, 1);
    if (*answer && *answer != '/')
        say("staging: %s, so it reads all files directly; open the firewall for TCP", answer);
    return *answer == '/' && setenv(CACHE_VARIABLE, answer, 1) == 0;
}

static void execute(const char *name, char **words) {
    struct program program;
    if (program_find(name, true, environ, &program)) {
        char *staged[program_count_words(words)];
        program_list_words(&program, words, staged);
        execv(program.file, staged);
    }
    execvp(name, words);
}

void start_program(char **words) {
    if (find_cache())
        load_libraries();
    unsetenv(TICKET_VARIABLE);
    execute(*words, words);
    // Open MPI looks in the current directory as well as on PATH.
    if (errno == ENOENT && !strchr(*words, '/'))
        execute(text_format("./%s", *words), words);
    say("cannot run %s: %s", *words, strerror(errno));
    exit(EXIT_CANNOT_RUN);
}
