// With an argument, it only leaves a small checkpoint file there, as a seed for the fuzzer.
#include "expect.h"
#include "store/tier.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 2 };

static char directory[] = "archive-XXXXXX";
static struct tier tiers[RANKS];
static struct buffer images[RANKS];

static void fill(struct buffer *image, size_t from, size_t to, unsigned seed) {
    for (size_t i = from; i < to; i++)
        image->data[i] = (char)((seed = seed * 1103515245 + 12345) >> 16);
}

static void write_checkpoint(uint64_t number, bool compresses) {
    EXPECT(catalog_create(directory, (struct listing){number, PARTIAL}) == 0);
    for (int rank = 0; rank < RANKS; rank++) {
        struct tier *tier = &tiers[rank];
        memcpy(tier->directory.text, directory, sizeof directory);
        tier->keep = 2;
        tier->commits = rank == 0;
        tier->request.compresses = compresses;
        tier->request.header =
            (struct archive_header){.ranks = RANKS, .nodes = 1, .slots = RANKS, .number = number};
        tier->records[0] =
            (struct archive_record){.rank = rank,
                                    .slot = (uint64_t)rank,
                                    .parts = {[PART_DESCRIPTION] = {"=a\tb\n", 5},
                                              [PART_LOG] = {"\0\0\0", 4},
                                              [PART_IMAGE] = reader_of(&images[rank])}};
        tier->record_count = 1;
        tier_start(tier);
    }
    uint64_t borrowed[ARCHIVE_LENDERS] = {0};
    for (int rank = RANKS; rank-- > 0;) {
        tier_await_writing(&tiers[rank]);
        tier_stop(&tiers[rank]);
        for (int i = 0; i < ARCHIVE_LENDERS; i++)
            borrowed[i] += tiers[rank].receipts[0].borrowed[i];
    }
    EXPECT(tiers[0].is_committed);
    for (int rank = 0; rank < RANKS; rank++)
        tier_build_on_last(&tiers[rank], borrowed);
}

// What is read without complaint must be what was written.
static bool reads_back(uint64_t number) {
    static struct archive_head head;
    static struct buffer parts[ARCHIVE_PARTS], index;
    struct problem problem = {0};
    bool is_sound = archive_read_head(directory, number, 0, &head, &problem);
    for (int rank = 0; is_sound && rank < RANKS; rank++) {
        is_sound = archive_read_record(directory, &head.header,
                                       BUFFER_AT(&head.slots, struct archive_slot, rank), parts,
                                       &index, &problem);
        EXPECT(!is_sound ||
               (parts[PART_IMAGE].size == images[rank].size && parts[PART_LOG].size == 4 &&
                memcmp(parts[PART_IMAGE].data, images[rank].data, images[rank].size) == 0));
    }
    EXPECT(is_sound || strstr(problem.text, "/node-0 is "));
    return is_sound;
}

static void flip(int fd, off_t at) {
    char byte;
    EXPECT(pread(fd, &byte, 1, at) == 1);
    byte = (char)(byte ^ 1 << at % 8);
    EXPECT(pwrite(fd, &byte, 1, at) == 1);
}

// Every flipped bit and every cut is found.
static void test_damage(void) {
    for (int rank = 0; rank < RANKS; rank++) {
        buffer_extend(&images[rank], 300);
        fill(&images[rank], 0, 300, (unsigned)rank);
    }
    write_checkpoint(1, false);
    int fd = open(catalog_node_path(directory, (struct listing){1, COMMITTED}, 0).text, O_RDWR);
    off_t size = lseek(fd, 0, SEEK_END);
    for (off_t at = 0; at < size; at++) {
        flip(fd, at);
        EXPECT(!reads_back(1));
        flip(fd, at);
    }
    EXPECT(reads_back(1));
    while (size-- > 0)
        EXPECT(ftruncate(fd, size) == 0 && !reads_back(1));
    close(fd);
    catalog_clear(directory);
}

// A front moves through the data, so each checkpoint would borrow from all before it.
static void test_lenders(void) {
    enum { STRETCH = 4 * ARCHIVE_CHUNK_LIMIT, STRETCHES = 24 };
    struct buffer listings = {0};
    for (int rank = 0; rank < RANKS; rank++) {
        buffer_extend(&images[rank], (size_t)STRETCH * STRETCHES - images[rank].size);
        fill(&images[rank], 0, images[rank].size, (unsigned)rank);
    }
    for (uint64_t number = 1; number <= STRETCHES; number++) {
        for (int rank = 0; rank < RANKS; rank++)
            fill(&images[rank], (number - 1) * STRETCH, number * STRETCH,
                 (unsigned)(number * RANKS) + (unsigned)rank);
        write_checkpoint(number, number % 2);
        EXPECT(reads_back(number));
        EXPECT(number == 1 || tiers[0].stored < tiers[0].size / 2);
        catalog_list(directory, &listings);
        EXPECT(BUFFER_COUNT(&listings, struct listing) <= 2 + ARCHIVE_LENDERS);
    }
    buffer_release(&listings);
    catalog_clear(directory);
}

static void leave_seed(const char *path) {
    for (int rank = 0; rank < RANKS; rank++) {
        images[rank].size = 200;
        memset(images[rank].data, 'a', rank ? 200 : 10);
    }
    write_checkpoint(1, true);
    EXPECT(rename(catalog_node_path(directory, (struct listing){1, COMMITTED}, 0).text, path) == 0);
    catalog_clear(directory);
}

int main(int argc, char **argv) {
    EXPECT(mkdtemp(directory));
    if (argc > 1) {
        buffer_extend(&images[0], 200);
        buffer_extend(&images[1], 200);
        fill(&images[0], 0, 200, 1);
        leave_seed(argv[1]);
    } else {
        test_damage();
        test_lenders();
    }
    EXPECT(rmdir(directory) == 0);
    return 0;
}
