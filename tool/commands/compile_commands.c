#include "commands/compile_commands.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *string_member(const cJSON *entry, const char *name) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, name));
}

static bool compiles(const cJSON *entry, const char *source) {
    const char *directory = string_member(entry, "directory");
    const char *file = string_member(entry, "file");
    if (!directory || !file)
        return false;
    char *path = *file == '/' ? text_format("%s", file) : text_format("%s/%s", directory, file);
    bool same = path_same_file(path, source);
    free(path);
    return same;
}

static bool is_launcher(const char *program) {
    static const char *const launchers[] = {"ccache", "sccache", "distcc", "icecc", NULL};
    for (const char *const *launcher = launchers; *launcher; launcher++)
        if (text_equal(path_base(program), *launcher))
            return true;
    return false;
}

static void add_command(const cJSON *entry, struct words *command) {
    struct words words = {0};
    const cJSON *argument;
    cJSON_ArrayForEach(argument, cJSON_GetObjectItemCaseSensitive(entry, "arguments")) {
        if (cJSON_IsString(argument))
            words_add(&words, argument->valuestring);
    }
    if (words.count == 0 && string_member(entry, "command"))
        words_split(&words, string_member(entry, "command"));
    for (size_t i = 0; i < words.count; i++)
        if (command->count > 0 || !is_launcher(words.items[i]))
            words_add(command, words.items[i]);
    words_free(&words);
}

static cJSON *read_database(const char *path) {
    char *text = text_read_file(path, NULL);
    if (!text)
        fail("cannot read %s: %s; CMake writes it when given -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
             path, strerror(errno));
    cJSON *entries = cJSON_Parse(text_skip_byte_order_mark(text));
    free(text);
    if (!cJSON_IsArray(entries))
        fail("%s is not a JSON array of commands; generate it again", path);
    return entries;
}

char *compile_commands_find(const char *build, const char *source, struct words *command) {
    char *path =
        text_format("%s%s", build, path_is_regular_file(build) ? "" : "/compile_commands.json");
    cJSON *entries = read_database(path);
    const cJSON *entry = entries->child;
    while (entry && !compiles(entry, source))
        entry = entry->next;
    if (entry)
        add_command(entry, command);
    if (command->count == 0)
        fail("%s has no command for %s; generate it again, or drop -p and give the flags after --",
             path, source);
    char *directory = text_format("%s", string_member(entry, "directory"));
    cJSON_Delete(entries);
    free(path);
    return directory;
}
