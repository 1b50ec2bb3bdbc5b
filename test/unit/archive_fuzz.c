// libFuzzer's way into the readers of a checkpoint directory. The input is each file in turn.
#include "files/undo_log.h"
#include "state/description.h"
#include "store/archive.h"
#include "store/catalog.h"
#include "store/job_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIRECTORY "fuzzed"
#define UNDO_LOG DIRECTORY "/undo"

static const struct listing first = {1, COMMITTED};

static void write_file(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

static void read_records(const struct archive_head *head) {
    static struct buffer parts[ARCHIVE_PARTS], index;
    BUFFER_EACH(&head->slots, const struct archive_slot, slot) {
        struct problem problem = {0};
        bool is_sound =
            archive_read_record(DIRECTORY, &head->header, slot, parts, &index, &problem);
        size_t size = 0;
        for (enum archive_part part = 0; part < ARCHIVE_PARTS; part++)
            size += parts[part].size;
        if (is_sound ? size != slot->size : !problem_found(&problem))
            abort();
        description_fits(reader_of(&parts[PART_DESCRIPTION]), false, &problem,
                         &(struct problem){0});
    }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct archive_head head;
    static struct job_file job;
    static struct undo_log log;
    catalog_create(DIRECTORY, first);
    struct path_text node = catalog_node_path(DIRECTORY, first, 0);
    write_file(node.text, bytes, size);
    struct problem problem = {0};
    if (archive_read_head(DIRECTORY, first.number, 0, &head, &problem))
        read_records(&head);
    else if (!problem_found(&problem))
        abort();
    rename(node.text, DIRECTORY "/" JOB_FILE_NAME);
    job_file_read(DIRECTORY, &job, &problem);
    rename(DIRECTORY "/" JOB_FILE_NAME, UNDO_LOG);
    undo_log_use(&log, UNDO_LOG);
    undo_log_load(&log, 0);
    return 0;
}
