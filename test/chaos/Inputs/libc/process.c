#include "operations.h"

#include <fenv.h>
#include <locale.h>
#include <search.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const variables[] = {"GENERATED_0", "GENERATED_1", "GENERATED_2"};
static const int signals[] = {SIGUSR2, SIGWINCH, SIGVTALRM};
static volatile sig_atomic_t signal_score;

static void note_string(const char *string) {
    NOTE(string ? digest(string, strlen(string)) : 0);
}

static void score_one(int number) {
    (void)number;
    signal_score += 1;
}

static void score_hundred(int number) {
    (void)number;
    signal_score += 100;
}

void note_process_state(void) {
    sigset_t blocked, pending;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    for (int i = 0; i < 3; i++) {
        note_string(getenv(variables[i]));
        NOTE(sigismember(&blocked, signals[i]) + 2 * sigismember(&pending, signals[i]));
    }
    volatile float one = 1, three = 3;
    NOTE(fegetround());
    NOTE((one / three) * 0x1p30F);
    NOTE(MB_CUR_MAX);
    mode_t mask = umask(0);
    umask(mask);
    NOTE(mask);
}

void op_environment(int variable, int how) {
    static char entries[3][32];
    note_string(getenv(variables[variable]));
    if (how <= 1) {
        NOTE(setenv(variables[variable], text(8), how));
    } else if (how == 2) {
        snprintf(entries[variable], sizeof *entries, "%s=%s", variables[variable], text(8));
        NOTE(putenv(entries[variable]));
    } else if (how == 3) {
        NOTE(unsetenv(variables[variable]));
    }
}

void op_rounding(int how) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    note_process_state();
    NOTE(fesetround(modes[(how + step + 1) % 4]));
}

void op_locale(int how) {
    note_string(setlocale(LC_ALL, NULL));
    note_string(setlocale(how % 2 ? LC_ALL : LC_CTYPE, (how / 2 + step) % 2 ? "C.UTF-8" : "C"));
}

void op_umask(int mask) {
    NOTE(umask(mask));
}

// The default action is never put back, since a pending signal would then end the process.
void op_signal(int which, int how) {
    int number = signals[which];
    struct sigaction action = {.sa_handler = score_hundred}, present;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    if (how == 0)
        NOTE(signal(number, score_one) == score_hundred);
    else if (how == 1)
        NOTE(sigaction(number, &action, NULL));
    else if (how == 2)
        NOTE(signal(number, SIG_IGN) == score_one);
    else if (how <= 4)
        NOTE(sigprocmask(how == 3 ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL));
    NOTE(sigaction(number, NULL, &present));
    if (NOTE(present.sa_handler == score_one || present.sa_handler == score_hundred))
        NOTE(raise(number));
    NOTE(signal_score);
}

static void write_at_exit(int status, void *argument) {
    FILE *file = rank < 0 ? NULL : fopen(private_path("exit", 0), "a");
    if (file) {
        fprintf(file, "%d %d %s\n", status, (int)(intptr_t)argument, text(10));
        fclose(file);
    }
}

static void write_plainly_at_exit(void) {
    write_at_exit(-1, NULL);
}

void op_atexit(int how) {
    NOTE(how ? atexit(write_plainly_at_exit) : on_exit(write_at_exit, (void *)(intptr_t)step));
}

void op_strtok(void) {
    static char words[200];
    const char *word = *words ? strtok(NULL, "aeiou\n") : NULL;
    if (!word)
        word = strtok(strcpy(words, text(sizeof words - 1)), "aeiou\n");
    note_string(word);
}

void op_hsearch(int key) {
    static char keys[][4] = {"ant", "bee", "cat", "dog", "eel", "fox", "gnu"};
    static int exists;
    if (!exists++)
        NOTE(hcreate(20));
    ENTRY *entry = hsearch((ENTRY){keys[(key + step + 1) % 7], NULL}, ENTER);
    NOTE((intptr_t)entry->data);
    entry->data = (void *)((intptr_t)entry->data + step + 2);
}

// Within a cluster of options, the position is hidden in the library.
void op_getopt(void) {
    static char *words[] = {"name", "-abcab", "-d", "one", "-cba", "-dtwo", "-bb", NULL};
    int option = getopt(7, words, "+abcd:");
    NOTE(option + 1);
    NOTE(optind);
    if (option == 'd')
        note_string(optarg);
    if (option == -1)
        optind = 0;
}

void op_rand(int how) {
    if (how == 3)
        srand(step + 5);
    NOTE(how == 0 ? random() : how == 1 ? lrand48() : rand());
}
