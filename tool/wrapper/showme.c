#include "wrapper/showme.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/mpis.h"
#include "common/paths.h"
#include "common/text.h"

#include <stdlib.h>

// Resil's share of the answer comes first, as its library must.
static void print_own_share(const char *part) {
    struct words answer = {0};
    if (text_equal(part, ":compile"))
        backend_add_header_flags(&answer);
    else if (text_equal(part, ":link"))
        backend_add_runtime_flags(&answer);
    else if (text_equal(part, ":incdirs"))
        words_adopt(&answer, path_in_installation("include"));
    else if (text_equal(part, ":libdirs"))
        words_adopt(&answer, path_in_installation(mpi_in_use()->runtime_directory));
    else if (text_equal(part, ":libs"))
        words_add(&answer, "resil");
    words_print(&answer, stdout);
    if (answer.count > 0)
        putchar(' ');
    words_free(&answer);
}

// The command that MPICH's wrapper would run to compile and link.
static struct words ask_mpich(const struct invocation *invocation) {
    struct words question = invocation_command(invocation, 0), shown = {0};
    words_add(&question, "-show");
    char *answer_file = cleanup_scratch_path("shown");
    if (invocation_run(invocation, &question, answer_file, NULL) != 0)
        fail("MPI's compiler wrapper does not answer -show; set RESIL_MPICC to MPICH's mpicc");
    char *answer = text_must_read(answer_file, NULL);
    words_split(&shown, answer);
    free(answer);
    free(answer_file);
    return shown;
}

// What a part of Open MPI's --showme takes from one word of that command, or null.
static const char *share_of(const char *part, const char *word, bool is_compiler) {
    if (is_compiler || text_equal(part, ":command"))
        return is_compiler && text_equal(part, ":command") ? word : NULL;
    bool preprocesses = text_starts_with(word, "-I") || text_starts_with(word, "-D");
    bool links = text_starts_with(word, "-L") || text_starts_with(word, "-l") ||
                 text_starts_with(word, "-Wl,");
    if (text_equal(part, ":compile"))
        return links ? NULL : word;
    if (text_equal(part, ":link"))
        return preprocesses ? NULL : word;
    const char *flag = text_equal(part, ":incdirs")   ? "-I"
                       : text_equal(part, ":libdirs") ? "-L"
                       : text_equal(part, ":libs")    ? "-l"
                                                      : NULL;
    if (!flag)
        fail("--showme%s has no answer under MPICH; ask for command, compile, link, incdirs, "
             "libdirs or libs",
             part);
    return text_starts_with(word, flag) ? word + 2 : NULL;
}

// MPICH's wrapper has only -show, which prints the whole command.
static int answer_for_mpich(const struct invocation *invocation, const char *part) {
    struct words shown = ask_mpich(invocation), answer = {0};
    bool is_compiler = true;
    for (size_t i = 0; i < shown.count; i++) {
        is_compiler = is_compiler && *shown.items[i] != '-';
        const char *share = share_of(part, shown.items[i], is_compiler);
        if (share)
            words_add(&answer, share);
    }
    print_own_share(part);
    words_print(&answer, stdout);
    putchar('\n');
    words_free(&answer);
    words_free(&shown);
    return 0;
}

int showme_answer(const struct invocation *invocation) {
    const char *const *given = invocation->line.given;
    bool is_mpich = mpi_in_use()->is_mpich;
    if (is_mpich && *given[MEANS_SHOW])
        return answer_for_mpich(invocation, given[MEANS_SHOW]);
    struct words command = invocation_command(invocation, 0);
    if (*given[MEANS_SHOW]) {
        print_own_share(given[MEANS_SHOW]);
    } else {
        backend_add_header_flags(&command);
        if (!given[MEANS_COMPILE] && !given[MEANS_ASSEMBLY] && !given[MEANS_PREPROCESS])
            backend_add_runtime_flags(&command);
    }
    for (size_t i = 0; i < invocation->line.words.count; i++) {
        const char *word = invocation->line.words.items[i];
        bool asks = text_equal(word, "--showme") || text_equal(word, "-showme");
        words_add(&command, is_mpich && asks ? "-show" : word);
    }
    return invocation_run(invocation, &command, NULL, NULL);
}
