// What the C library holds for the program comes back.
// RUN: %levels %t %s "-D_GNU_SOURCE -D_FORTIFY_SOURCE=2" \
// RUN:   a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p -ab first --size 3 -abababab second -b third
#include "Inputs/trace.h"

#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

// An MPI's include directory may hold GNU libiconv's <iconv.h>, which renames these.
typedef void *iconv_t;
iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t conversion, char **from, size_t *left, char **to, size_t *room);

static const char *or_none(const char *text) {
    return text ? text : "none";
}

static void use_environment(int step) {
    static char assignment[] = "SHARED=0";
    static const char *kept;
    see(step, " %s %s %s %s %s", or_none(getenv("PHASE")), or_none(getenv("SHARED")),
        getenv("HOME") ? "home" : "homeless", or_none(kept), getenv("OMPI_COMM_WORLD_RANK"));
    see(step, " of %s", getenv("OMPI_COMM_WORLD_SIZE"));
    assignment[strlen("SHARED=")] = (char)('a' + step);
    if (step == KEPT) {
        setenv("PHASE", "early", 1);
        putenv(assignment);
        kept = getenv("PHASE");
    } else if (step == UNDONE) {
        setenv("PHASE", "late", 1);
        unsetenv("HOME");
    }
}

static void use_calendar(int step) {
    static const struct tm *kept;
    static const char *text;
    time_t moment = 1000000000 + 4000 * step;
    struct tm now;
    see(step, " %d", localtime_r(&moment, &now)->tm_hour);
    if (kept)
        see(step, " %d %s %.19s", kept->tm_hour, kept->tm_zone, text);
    if (step == KEPT || step == UNDONE) {
        setenv("TZ", step == KEPT ? "EAST-3" : "WEST5", 1);
        text = ctime(&moment);
        kept = localtime(&moment);
    }
}

static void use_locale(int step) {
    static const char euros[] = "\xe2\x82\xac";
    see(step, " %s %zu", setlocale(LC_CTYPE, NULL), MB_CUR_MAX);
    if (step == KEPT) {
        setlocale(LC_ALL, "C.UTF-8");
        uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
    } else if (step == UNDONE) {
        setlocale(LC_ALL, "C");
    }
    wchar_t wide = 0;
    if (step > KEPT)
        see(step, " %d", (int)mbrtowc(&wide, &euros[step % 3], 1, NULL));
    see(step, " %x", (unsigned)wide);
}

static void use_table(int step) {
    static int values[STEPS];
    char *names[] = {"one", "two", "three", "four", "five"};
    if (step == 2)
        hcreate(20);
    if (step < 2)
        return;
    values[step] = step;
    ENTRY *entry = hsearch((ENTRY){names[step % 5], &values[step]}, ENTER);
    see(step, " %d", *(int *)entry->data);
    entry->data = &values[step];
}

static void use_key(int step) {
    static pthread_key_t key;
    static int values[STEPS];
    if (step == KEPT)
        pthread_key_create(&key, NULL);
    if (step > KEPT)
        see(step, " %td", (int *)pthread_getspecific(key) - values);
    if (step >= KEPT)
        pthread_setspecific(key, &values[step]);
}

// UTF-7 keeps bits from one call to the next, and UTF-16 begins with a byte order mark.
static void use_conversion(int step, iconv_t conversion) {
    char euro[] = "\xe2\x82\xac", bytes[16], *from = euro, *to = bytes;
    size_t left = strlen(euro), room = sizeof bytes;
    iconv(conversion, &from, &left, &to, &room);
    for (const char *byte = bytes; byte < to; byte++)
        see(step, "%02x", *byte & 0xff);
}

static int wide_output;
static const struct option options[] = {
    {"size", required_argument, NULL, 's'}, {"wide", no_argument, &wide_output, 1}, {0}};

int main(int argc, char **argv) {
    start();
    char *list = argv[1];
    iconv_t shifting = iconv_open("UTF-7", "UTF-8"), marked = iconv_open("UTF-16", "UTF-8");
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        int error = errno;
        see(step, " %d %d", step ? error : 0, signgam);
        see(step, " %s", strtok(step ? NULL : list, ","));
        int letter = getopt_long(argc, argv, "ab", options, NULL);
        see(step, " %d %d %s", letter, optind, argv[step % (argc - 1) + 1]);
        use_environment(step);
        use_calendar(step);
        use_locale(step);
        use_table(step);
        use_key(step);
        use_conversion(step, shifting);
        use_conversion(step, marked);
        see(step, " %.2f", lgamma(-0.5 - step));
        MPI_Barrier(MPI_COMM_WORLD);
        errno = 1000 + step;
    }
    finish();
}
