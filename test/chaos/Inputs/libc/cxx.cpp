#include "operations.h"

#include <filesystem>
#include <fstream>
#include <string>

namespace fs = std::filesystem;

static void note_string(const std::string &string) {
    NOTE_BYTES(string.data(), string.size());
}

// These keep their buffers from operation to operation, so each has its file to itself.
void op_fstream(int slot, int how, int count) {
    static std::ofstream outputs[ALL_SLOTS];
    static std::ifstream inputs[ALL_SLOTS];
    std::ofstream &output = outputs[index_of(slot)];
    std::ifstream &input = inputs[index_of(slot)];
    if (how < 2) {
        if (!input.is_open())
            input.open(job_path("constant/table"));
        std::string line;
        std::getline(input, line);
        note_string(line);
        NOTE(how ? input.tellg() + std::streamoff(1) : std::streampos(input.rdstate()));
        return;
    }
    if (!output.is_open())
        output.open(private_path("fstream", index_of(slot)),
                    count % 2 ? std::ios::app : std::ios::trunc);
    output << step << ' ' << text(count) << '\n';
    if (how == 2)
        output.flush();
    else if (how == 3)
        output.seekp(count / 2);
    else if (how == 4)
        output.close();
    NOTE(output.rdstate());
}

void op_fstream_once(const char *name, int how) {
    const std::ios::openmode modes[] = {std::ios::in, std::ios::out, std::ios::app,
                                        std::ios::in | std::ios::out};
    std::fstream file(path_of(name), modes[how]);
    std::string word;
    if (how == 0)
        file >> word;
    else
        file << text(40) << std::endl;
    note_string(word);
    NOTE(file.rdstate());
}

static long weight_of_tree(const fs::path &root, std::error_code &error) {
    long sum = 0;
    for (const auto &entry : fs::recursive_directory_iterator(root, error)) {
        std::string name = entry.path().native().substr(root.native().size());
        sum += digest(name.data(), name.size()) % 1000003;
    }
    return sum;
}

void op_filesystem(const char *name, const char *other, int how) {
    fs::path path = path_of(name), second = path_of(other);
    std::error_code error;
    if (how == 0)
        NOTE(fs::remove_all(path, error) + 1);
    else if (how == 1)
        NOTE(fs::create_directories(path, error));
    else if (how == 2)
        NOTE(fs::copy_file(path, second, fs::copy_options::overwrite_existing, error));
    else if (how == 3)
        fs::rename(path, second, error);
    else if (how == 4)
        fs::resize_file(path, 100 + step, error);
    else if (how == 5)
        fs::create_hard_link(path, second, error);
    else if (how == 6)
        fs::permissions(path, fs::perms::group_write, fs::perm_options::add, error);
    else if (how == 7)
        NOTE(fs::exists(path, error));
    else if (how == 8)
        NOTE(fs::file_size(path, error) + 1);
    else
        NOTE(weight_of_tree(path, error));
    NOTE(error.value());
}

void op_function_static() {
    static struct Tally {
        std::string steps;
        ~Tally() { std::ofstream(private_path("tally", 0)) << steps; }
    } tally;
    tally.steps += std::to_string(step) + '\n';
}
