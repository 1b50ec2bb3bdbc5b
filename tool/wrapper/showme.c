#include "wrapper/showme.h"

#include "common/paths.h"
#include "common/text.h"

#include <stdlib.h>

static void add_installed(struct words *answer, const char *relative) {
    char *path = path_in_installation(relative);
    words_add(answer, path);
    free(path);
}

// Resil's share of the answer comes first, as its library must.
static void print_own_share(const char *part) {
    struct words answer = {0};
    if (text_equal(part, ":compile"))
        backend_add_header_flags(&answer);
    else if (text_equal(part, ":link"))
        backend_add_runtime_flags(&answer);
    else if (text_equal(part, ":incdirs"))
        add_installed(&answer, "include");
    else if (text_equal(part, ":libdirs"))
        add_installed(&answer, "lib");
    else if (text_equal(part, ":libs"))
        words_add(&answer, "resil");
    words_print(&answer, stdout);
    if (answer.count > 0)
        putchar(' ');
    words_free(&answer);
}

int showme_answer(const struct invocation *invocation) {
    const char *const *given = invocation->line.given;
    struct words command = invocation_command(invocation, 0);
    if (*given[MEANS_SHOW]) {
        print_own_share(given[MEANS_SHOW]);
    } else {
        backend_add_header_flags(&command);
        if (!given[MEANS_COMPILE] && !given[MEANS_ASSEMBLY] && !given[MEANS_PREPROCESS])
            backend_add_runtime_flags(&command);
    }
    words_extend(&command, &invocation->line.words);
    return invocation_run(invocation, &command, NULL, NULL);
}
