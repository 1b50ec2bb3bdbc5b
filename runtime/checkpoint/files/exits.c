#include "checkpoint/files/exits.h"

#include "base/context.h"
#include "base/thread.h"
#include "checkpoint/files/directory.h"
#include "ulfm/process_map.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// A node's file grows by a byte for each of its ranks, and is renamed when all have come.
#define COUNTING_PREFIX "exiting-"
#define COMPLETE_PREFIX "exited-"

static struct path_text path_of(const char *prefix, int node) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%.*s/%s%d-%016" PRIx64, PATH_MAX,
             directory_undo_folder().text, prefix, node, directory.launch);
    return path;
}

void exits_forget(void) {
    catalog_remove_folder(directory_undo_folder().text, COUNTING_PREFIX);
    catalog_remove_folder(directory_undo_folder().text, COMPLETE_PREFIX);
    catalog_make_directory(directory_undo_folder().text);
}

static bool complete_node(void) {
    struct path_text path = path_of(COUNTING_PREFIX, nodes.own);
    catalog_make_directory(directory_undo_folder().text);
    int fd = open(path.text, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_last = write(fd, "0", 1) == 1 && lseek(fd, 0, SEEK_CUR) == nodes.ranks_here;
    close(fd);
    return is_last && rename(path.text, path_of(COMPLETE_PREFIX, nodes.own).text) == 0;
}

static int count_complete_nodes(void) {
    DIR *files = opendir(directory_undo_folder().text);
    if (!files)
        return 0;
    struct path_text own = path_of(COMPLETE_PREFIX, nodes.own);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(files));)
        count += strncmp(entry->d_name, COMPLETE_PREFIX, strlen(COMPLETE_PREFIX)) == 0 &&
                 strcmp(strrchr(entry->d_name, '-'), strrchr(own.text, '-')) == 0;
    closedir(files);
    return count;
}

// If another node takes longer, the files stay until the next job in the directory.
static void remove_local_checkpoints(void) {
    static const double patience_seconds = 3, pause_seconds = 0.05;
    for (double deadline = context_now() + patience_seconds; !directory_has_finished();) {
        if (context_now() > deadline)
            return;
        thread_sleep(pause_seconds);
    }
    directory_remove_on_node(directory.found.job);
}

void exits_count_success(void) {
    if (!directory.is_writable || !complete_node())
        return;
    // Several nodes may see that all are complete, but only one can remove a file.
    if (count_complete_nodes() == nodes.count && unlink(path_of(COMPLETE_PREFIX, 0).text) == 0) {
        directory_note_finish();
        exits_forget();
    }
    if (*directory_on_node(directory.found.job).text)
        remove_local_checkpoints();
}
