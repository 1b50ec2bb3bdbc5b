#include "common/fail.h"
#include "common/text.h"
#include "common/words.h"
#include "stager/server.h"
#include "stager/stager.h"
#include "stager/start.h"

#include <sodium.h>

struct role role;

void server_warn(const char *text) {
    static struct words said;
    if (words_contain(&said, text))
        return;
    words_add(&said, text);
    role.warn(text);
}

int main(int argc, char **argv) {
    if (sodium_init() < 0)
        fail("libsodium cannot start");
    if (argc == 2 && text_equal(argv[1], STAGER_SERVE))
        return coordinator_run();
    if (argc > 2 && text_equal(argv[1], STAGER_START))
        start_program(argv + 2);
    fail_usage("resil-stager is for `resil stage` and `resil run --stage`");
}
