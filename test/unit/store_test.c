#include "expect.h"
#include "store/cache.h"
#include "store/journal.h"

#include <string.h>

static void write_text(uint64_t signature, const char *text) {
    memcpy(journal_write(signature, strlen(text) + 1), text, strlen(text) + 1);
}

static void write_answer(uint64_t signature, const char *text) {
    journal_write_answer(signature, (struct reader){text, 1},
                         (struct reader){text + 1, strlen(text)});
}

static bool reads(uint64_t signature, const char *text) {
    struct reader result;
    return journal_read(signature, &result) && strcmp(result.at, text) == 0;
}

static bool answers(uint64_t signature, const char *text) {
    struct reader result;
    return journal_read_answer(signature, &result) && strcmp(result.at, text) == 0;
}

static void test_journal(void) {
    struct buffer saved = {0};
    journal_record(1000);
    write_answer(10, "clock");
    write_text(2, "first");
    write_answer(20, "file");
    write_answer(10, "clock again");
    write_text(3, "second");
    journal_save(&saved);

    // Another call than the logged one gets nothing, and takes nothing.
    journal_replay(reader_of(&saved));
    EXPECT(!reads(3, "second"));
    EXPECT(reads(2, "first") && reads(3, "second") && !journal_has_unread());

    // Answers keep their order only within a signature.
    EXPECT(answers(20, "file") && !answers(20, "file") && !answers(30, "clock"));
    EXPECT(answers(10, "clock") && answers(10, "clock again"));

    // A spare goes on from MPI_Init only if it has had the same answers so far.
    journal_record(1000);
    write_answer(10, "clock");
    EXPECT(journal_continue_as_replay(reader_of(&saved)) && answers(10, "clock again"));
    journal_record(1000);
    write_answer(10, "later");
    EXPECT(!journal_continue_as_replay(reader_of(&saved)));

    journal_record(100);
    EXPECT(journal_write(1, 50) && journal_is_complete());
    EXPECT(!journal_write(1, 50) && !journal_is_complete());
    EXPECT(!journal_write(1, SIZE_MAX));
    buffer_release(&saved);
}

// Any number of empty polls in a row take one entry, and come back one for one.
static void test_polls(void) {
    enum { POLLS = 1000000 };
    struct buffer saved = {0};
    journal_record(200);
    for (int i = 0; i < POLLS; i++)
        journal_write_empty_poll();
    write_text(2, "found");
    journal_write_empty_poll();
    EXPECT(journal_is_complete());
    journal_save(&saved);

    journal_replay(reader_of(&saved));
    int polls = 0;
    while (journal_read_empty_poll())
        polls++;
    EXPECT(polls == POLLS && reads(2, "found"));
    EXPECT(journal_read_empty_poll() && !journal_read_empty_poll());
    buffer_release(&saved);
}

static void store(struct cache *cache, uint64_t epoch) {
    struct copy *copy = cache_begin(cache, epoch);
    copy->image.size = 0;
    buffer_append(&cache->log, "log", 3);
    buffer_append(&copy->image, &epoch, sizeof epoch);
    EXPECT(!cache_find(cache, epoch));
    EXPECT(epoch == 1 || cache_find(cache, epoch - 1));
    cache_seal(cache, copy, epoch);
}

// The last checkpoint stays whole while the next is written.
static void test_cache(void) {
    static struct cache cache;
    for (uint64_t epoch = 1; epoch <= 3; epoch++)
        store(&cache, epoch);
    EXPECT(!cache_find(&cache, 1) && !cache_find(&cache, 0));
    cache_keep_only(&cache, 2);
    EXPECT(cache_find(&cache, 2)->image.data[0] == 2 && !cache_find(&cache, 3));
    EXPECT(cache.log.size == 6);
    cache_keep_only(&cache, 7);
    EXPECT(!cache_find(&cache, 2) && cache.log.size == 0);
}

int main(void) {
    test_journal();
    test_polls();
    test_cache();
    return 0;
}
