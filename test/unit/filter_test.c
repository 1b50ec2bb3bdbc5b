// The filter of `resil run`, on a job of two ranks and two spares.
#include "expect.h"
#include "options/markers.h"
#include "supervisor/filter.h"

enum { RANKS = 2, SPARES = 2, SPARE = RANKS, OTHER_SPARE };

#define TOKEN "0123456789abcdef0123456789abcdef"

static struct filter *filter;
static struct bytes passed;
static double now;

static void begin(void) {
    filter = filter_create(RANKS, SPARES, TOKEN, &passed);
}

// In pieces of random sizes, as a terminal may deliver them.
static void print_bytes(int process, const char *text, size_t size) {
    for (size_t done = 0, length; done < size; done += length) {
        length = 1 + random_below(size - done);
        filter_take(filter, (struct piece){process, text + done, length}, now);
    }
}

static void print(int process, const char *text) {
    print_bytes(process, text, strlen(text));
}

static void put(int process, enum marker_kind kind, uint32_t rank, uint64_t epoch) {
    char text[MARKER_SIZE + 1];
    marker_format(text, TOKEN, (struct marker){kind, rank, epoch});
    print(process, text);
}

// Compares what has passed since the last call.
static bool passed_bytes(const char *text, size_t size) {
    bool same = passed.size == size && (size == 0 || memcmp(passed.data, text, size) == 0);
    passed.size = 0;
    return same;
}

static bool has_passed(const char *text) {
    return passed_bytes(text, strlen(text));
}

static bool ends_with(const char *text) {
    filter_finish(filter);
    return has_passed(text);
}

// A survivor's repeated lines are dropped, and what its callbacks print is not.
static void test_survivor(void) {
    begin();
    print(0, "a\n");
    put(0, MARKER_MARK, 0, 1);
    print(0, "b\nhalf of c");
    EXPECT(has_passed("a\nb\n"));
    put(0, MARKER_FREE, 0, 0);
    print(0, "callback\nunfinished");
    put(0, MARKER_RESUME, 0, 1);
    print(0, "b\nc\n");
    EXPECT(ends_with("callback\nunfinished\nc\n"));
}

// A spare is silent until it takes a rank, and then finishes the line that the mark fell in.
static void test_replacement(void) {
    begin();
    print(SPARE, "banner\nunfinished");
    put(SPARE, MARKER_START, 0, 0);
    print(OTHER_SPARE, "banner\nunfinished");
    print(1, "a\ndots ..");
    put(1, MARKER_MARK, 1, 1);
    print(1, "..");
    print(0, "other\n");
    put(SPARE, MARKER_RESUME, 1, 1);
    print(SPARE, "...\nend");
    EXPECT(ends_with("a\nother\ndots .....\nend"));
}

// Epoch 0 is the start of the output, or of main if that was marked.
static void test_restart(void) {
    begin();
    print(0, "a\n");
    put(0, MARKER_RESUME, 0, 0);
    print(0, "a\nb\n");
    print(1, "constructor\n");
    put(1, MARKER_START, 0, 0);
    print(1, "c\n");
    put(SPARE, MARKER_RESUME, 1, 0);
    print(SPARE, "c\nd\n");
    EXPECT(ends_with("a\nb\nconstructor\nc\nd\n"));
}

// Two replacements in a row overtake the rank's first process.
static void test_late_predecessors(void) {
    begin();
    put(OTHER_SPARE, MARKER_RESUME, 0, 2);
    print(OTHER_SPARE, "d\ne\n");
    put(SPARE, MARKER_RESUME, 0, 1);
    print(SPARE, "b\nc\n");
    put(SPARE, MARKER_MARK, 0, 2);
    print(SPARE, "d\n");
    print(1, "not held\n");
    filter_expire(filter, now + FILTER_PATIENCE_SECONDS - 0.5);
    EXPECT(has_passed("not held\n") && filter_is_waiting(filter));
    print(0, "a\n");
    put(0, MARKER_MARK, 0, 1);
    EXPECT(has_passed("a\nb\nc\nd\ne\n") && !filter_is_waiting(filter));
    print(0, "b\nhalf of c");
    EXPECT(ends_with(""));
}

// The wait for a mark ends with the filter's patience, or with the stream.
static void test_lost_mark(void) {
    begin();
    print(0, "a\n");
    put(SPARE, MARKER_RESUME, 0, 1);
    print(SPARE, "b\n");
    filter_expire(filter, now + FILTER_PATIENCE_SECONDS);
    EXPECT(has_passed("a\nb\n") && !filter_is_waiting(filter));
    put(OTHER_SPARE, MARKER_RESUME, 1, 7);
    print(OTHER_SPARE, "c\n");
    EXPECT(ends_with("c\n"));
}

// An epoch that a rollback undid is marked again elsewhere, and even a late second mark wins.
static void test_epoch_marked_twice(void) {
    begin();
    put(0, MARKER_MARK, 0, 1);
    print(0, "a\n");
    put(0, MARKER_MARK, 0, 2);
    put(0, MARKER_RESUME, 0, 1);
    put(SPARE, MARKER_RESUME, 0, 2);
    print(SPARE, "c\n");
    print(0, "a\nb\n");
    put(0, MARKER_MARK, 0, 2);
    EXPECT(ends_with("a\nb\nc\n"));
}

// However many checkpoints there were, the one before the last can be resumed.
static void test_many_checkpoints(void) {
    begin();
    for (uint64_t epoch = 1; epoch <= 10000; epoch++) {
        put(0, MARKER_MARK, 0, epoch);
        print(0, "step\n");
        EXPECT(has_passed("step\n"));
    }
    put(SPARE, MARKER_RESUME, 0, 9999);
    print(SPARE, "step\nstep\nnew\n");
    EXPECT(ends_with("new\n"));
}

// Text passes byte for byte, even if it holds the token or looks like a tag or a marker.
static void test_odd_text(void) {
    static const char odd[] = "\0\xff\r\n\n[1,1]<stdout>: \n" MARKER_VARIABLE "=" TOKEN "\n" TOKEN
                              "R 00000000 not a hex number\n"
                              "ffffffffffffffffffffffffffffffffR 00000000 0000000000000000\n";
    static char long_line[1 << 20];
    memset(long_line, 'x', sizeof long_line - 1);
    long_line[sizeof long_line - 1] = '\n';
    begin();
    print_bytes(0, odd, sizeof odd - 1);
    EXPECT(passed_bytes(odd, sizeof odd - 1));
    print_bytes(0, long_line, sizeof long_line);
    EXPECT(passed_bytes(long_line, sizeof long_line));
    put(0, MARKER_RESUME, RANKS, 0);
    print(0, "last of 0");
    print(1, "last of 1");
    print(NO_PROCESS, "mpirun\n");
    EXPECT(ends_with("mpirun\nlast of 0\nlast of 1"));
}

// Standard error has no token: the spares' lines pass too, and none are joined.
static void test_without_token(void) {
    filter = filter_create(RANKS, SPARES, NULL, &passed);
    print(0, "cut off");
    print(SPARE, "spare\n");
    EXPECT(ends_with("spare\ncut off"));
}

static bool strips_to(const char *packet, int process, const char *text) {
    struct piece piece = tags_strip(packet, strlen(packet));
    return piece.process == process && piece.size == strlen(text) &&
           memcmp(piece.text, text, piece.size) == 0;
}

static void test_tags(void) {
    EXPECT(strips_to("[1,12]<stdout>: [1,3]<stdout>: a\n", 12, "[1,3]<stdout>: a\n"));
    EXPECT(strips_to("[1,0]<stderr>: ", 0, ""));
    EXPECT(strips_to("[0,1]<stderr>: daemon", NO_PROCESS, "daemon"));
    const char *untagged[] = {"", "[host:12] a\n", "[1,2]<stdout>", "[1,9999999999]<stdout>: a"};
    for (size_t i = 0; i < sizeof untagged / sizeof *untagged; i++)
        EXPECT(strips_to(untagged[i], NO_PROCESS, untagged[i]));
    EXPECT(tags_find_rival_option((char *[]){"mpirun", "--output=xml", NULL}));
    EXPECT(tags_find_rival_option((char *[]){"mpirun", "-tag-output", NULL}));
    EXPECT(!tags_find_rival_option((char *[]){"mpirun", "--wdir", "output", NULL}));
}

static void load(int rank, uint64_t number) {
    put(rank, MARKER_LOADED, (uint32_t)rank, number);
    put(rank, MARKER_FREE, 0, 0);
    put(rank, MARKER_RESUME, (uint32_t)rank, 1);
}

// A new launch goes on from any checkpoint in files, or from the start.
static void test_relaunch(void) {
    begin();
    print(0, "a\n");
    put(0, MARKER_FILED, 0, 1);
    put(0, MARKER_FILED, 0, 2);
    print(0, "b\nhalf");
    put(0, MARKER_FILED, 0, 3);
    print(0, " of c\ncut off");
    EXPECT(has_passed("a\nb\nhalf of c\n"));
    filter_relaunch(filter, SPARES);
    load(0, 2);
    print(0, "b\nhalf of c\nd\n");
    EXPECT(has_passed("d\n"));
    filter_relaunch(filter, SPARES);
    load(0, 3);
    print(0, " of c\nd\ne\n");
    put(SPARE, MARKER_RESUME, 0, 1);
    print(SPARE, " of c\nd\ne\nf\n");
    EXPECT(has_passed("e\nf\n"));
    filter_relaunch(filter, SPARES);
    print(0, "a\nb\nhalf of c\nd\ne\nf\ng");
    EXPECT(ends_with("g"));
}

// An earlier run's checkpoint has no mark, until it is first loaded.
static void test_unmarked_checkpoint(void) {
    begin();
    load(1, 7);
    print(1, "x\n");
    filter_relaunch(filter, SPARES);
    load(1, 7);
    print(1, "x\ny\n");
    EXPECT(ends_with("x\ny\n"));
}

// Prints `first` after a checkpoint, goes back to it, and prints `second`.
static void repeat(const char *first, const char *second) {
    begin();
    put(0, MARKER_MARK, 0, 1);
    print(0, first);
    EXPECT(has_passed(first));
    put(0, MARKER_RESUME, 0, 1);
    print(0, second);
}

// A line is dropped only for one of the same text, and each of those serves once.
static void test_other_lines(void) {
    static const struct {
        const char *first, *second, *passed;
        bool differs;
    } cases[] = {
        {"a\nb\nc\n", "a\nc\nresult\n", "result\n", true},
        {"a\nb\nc\n", "a\nresult", "result", false},
        {"a\nb\nc\n", "x\ny\nz\na\nw\nb\nc\nd\n", "x\ny\nz\nw\nd\n", true},
        {"a\nb\nc\n", "c\na\nb\na\n", "a\n", false},
        {"tick\ntick\n", "tick\ntick\ntick\n", "tick\n", false},
        {"a\n1 s\nb\n", "a\n2 s\nb\n1 s\n", "2 s\n1 s\n", true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        repeat(cases[i].first, cases[i].second);
        EXPECT(filter_differing_rank(filter) == (cases[i].differs ? 0 : -1));
        EXPECT(ends_with(cases[i].passed));
    }
}

// A mark within a differing stretch knows which lines are still to come, and those that never come
// are forgotten.
static void test_marks_among_other_lines(void) {
    repeat("a\nb\nwarning\n", "x\na\n");
    put(0, MARKER_MARK, 0, 2);
    print(0, "b\ny\n");
    put(SPARE, MARKER_RESUME, 0, 2);
    print(SPARE, "b\ny\nx\n");
    for (uint64_t epoch = 3; epoch < 10; epoch++)
        put(SPARE, MARKER_MARK, 0, epoch);
    print(SPARE, "warning\n");
    EXPECT(ends_with("x\ny\nx\nwarning\n"));
}

// Lines that are no longer remembered are shown again, and are no sign of a difference.
static void test_forgotten_lines(void) {
    enum { MANY_RANKS = 4096, REMEMBERED = 1 << 14 };
    filter = filter_create(MANY_RANKS, 0, TOKEN, &passed);
    for (int pass = 0; pass < 2; pass++) {
        put(0, MARKER_RESUME, 0, 0);
        passed.size = 0;
        print(0, "first\n");
        for (int line = 0; line < REMEMBERED; line++)
            print(0, "same\n");
    }
    EXPECT(filter_differing_rank(filter) < 0);
    EXPECT(ends_with("first\nsame\n"));
}

// A checkpoint in files waits for the marks of all ranks but those that are excused.
static void test_first_unmarked(void) {
    begin();
    put(0, MARKER_FILED, 0, 1);
    put(0, MARKER_FILED, 0, 2);
    EXPECT(filter_first_unmarked(filter) == 1);
    put(1, MARKER_FILED, 1, 1);
    EXPECT(filter_first_unmarked(filter) == 2);
    filter_excuse_ranks_before(filter, 2);
    EXPECT(filter_first_unmarked(filter) == 3);
    filter_excuse_ranks_before(filter, 3);
    EXPECT(filter_first_unmarked(filter) == 0);
    filter_relaunch(filter, SPARES);
    EXPECT(filter_first_unmarked(filter) == 1);
    EXPECT(ends_with(""));
}

// A later run finishes the line that its checkpoint fell in, and ignores an entry that is cut
// short.
static void test_inherited_line(void) {
    struct bytes list = {0};
    begin();
    for (uint64_t number = 1; number <= 3000; number++) {
        print(1, number % 2 ? "\nodd" : "\neven");
        put(1, MARKER_FILED, 1, number);
    }
    filter_list_unfinished(filter, &list);
    filter_finish(filter);
    passed.size = 0;
    list.size--;
    for (uint64_t number = 2999; number <= 3000; number++) {
        begin();
        filter_inherit_unfinished(filter, &list);
        load(0, number);
        load(1, number);
        print(1, " one\n");
        EXPECT(ends_with(number % 2 ? "odd one\n" : " one\n"));
    }
    bytes_free(&list);
}

int main(void) {
    test_other_lines();
    test_marks_among_other_lines();
    test_forgotten_lines();
    test_first_unmarked();
    test_inherited_line();
    test_relaunch();
    test_unmarked_checkpoint();
    test_survivor();
    test_replacement();
    test_restart();
    test_late_predecessors();
    test_lost_mark();
    test_epoch_marked_twice();
    test_many_checkpoints();
    test_odd_text();
    test_without_token();
    test_tags();
    bytes_free(&passed);
    return 0;
}
