#include "expect.h"
#include "store/journal.h"
#include "store/shelf.h"

#include <string.h>

static void write_text(enum journal_stream stream, uint64_t signature, const char *text) {
    memcpy(journal_write(stream, signature, strlen(text) + 1), text, strlen(text) + 1);
}

static bool reads(enum journal_stream stream, uint64_t signature, const char *text) {
    struct reader result;
    return journal_read(stream, signature, &result) && strcmp(result.at, text) == 0;
}

static void test_journal(void) {
    struct buffer saved = {0};
    journal_record(1000);
    write_text(JOURNAL_SYSTEM, 1, "clock");
    write_text(JOURNAL_MPI, 2, "first");
    write_text(JOURNAL_MPI, 3, "second");
    journal_save(&saved);

    // Another call than the logged one gets nothing, and takes nothing.
    journal_replay(reader_of(&saved));
    EXPECT(!reads(JOURNAL_MPI, 3, "second"));
    EXPECT(reads(JOURNAL_MPI, 2, "first") && reads(JOURNAL_MPI, 3, "second"));
    EXPECT(!journal_has_unread(JOURNAL_MPI) && journal_has_unread(JOURNAL_SYSTEM));

    // A spare goes on from MPI_Init only if it has had the same answers so far.
    journal_record(1000);
    write_text(JOURNAL_SYSTEM, 1, "clock");
    EXPECT(journal_continue_as_replay(reader_of(&saved)) && !journal_has_unread(JOURNAL_SYSTEM));
    journal_record(1000);
    write_text(JOURNAL_SYSTEM, 1, "later");
    EXPECT(!journal_continue_as_replay(reader_of(&saved)));

    journal_record(100);
    EXPECT(journal_write(JOURNAL_MPI, 1, 50) && journal_is_complete());
    EXPECT(!journal_write(JOURNAL_MPI, 1, 50) && !journal_is_complete());
    EXPECT(!journal_write(JOURNAL_MPI, 1, SIZE_MAX));
    buffer_release(&saved);
}

// Any number of empty polls in a row take one entry, and come back one for one.
static void test_polls(void) {
    enum { POLLS = 1000000 };
    struct buffer saved = {0};
    journal_record(200);
    for (int i = 0; i < POLLS; i++)
        journal_write_empty_poll();
    write_text(JOURNAL_MPI, 2, "found");
    journal_write_empty_poll();
    EXPECT(journal_is_complete());
    journal_save(&saved);

    journal_replay(reader_of(&saved));
    int polls = 0;
    while (journal_read_empty_poll())
        polls++;
    EXPECT(polls == POLLS && reads(JOURNAL_MPI, 2, "found"));
    EXPECT(journal_read_empty_poll() && !journal_read_empty_poll());
    buffer_release(&saved);
}

static void store(struct shelf *shelf, uint64_t epoch) {
    struct copy *copy = shelf_begin(shelf, epoch);
    copy->image.size = 0;
    buffer_append(&shelf->log, "log", 3);
    buffer_append(&copy->image, &epoch, sizeof epoch);
    EXPECT(!shelf_find(shelf, epoch));
    EXPECT(epoch == 1 || shelf_find(shelf, epoch - 1));
    shelf_seal(shelf, copy, epoch);
}

// The last checkpoint stays whole while the next is written.
static void test_shelf(void) {
    static struct shelf shelf;
    for (uint64_t epoch = 1; epoch <= 3; epoch++)
        store(&shelf, epoch);
    EXPECT(!shelf_find(&shelf, 1) && !shelf_find(&shelf, 0));
    shelf_keep_only(&shelf, 2);
    EXPECT(shelf_find(&shelf, 2)->image.data[0] == 2 && !shelf_find(&shelf, 3));
    EXPECT(shelf.log.size == 6);
    shelf_keep_only(&shelf, 7);
    EXPECT(!shelf_find(&shelf, 2) && shelf.log.size == 0);
}

int main(void) {
    test_journal();
    test_polls();
    test_shelf();
    return 0;
}
