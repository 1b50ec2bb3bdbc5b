// The C++ library's calls are replayed in set-up and taken back in the loop, as the C library's
// are.
// RUN: rm -rf %t.inputs && mkdir -p %t.inputs/{zero,one}/frames && touch %t.inputs/one/frames/stale
// RUN: all-levels --inputs %t.inputs %t %s
#include "Inputs/ranks.h"

#include <filesystem>
#include <fstream>

namespace fs = std::filesystem;

int main() {
    start_in_own_directory();
    MUST(!fs::exists("report"));
    fs::create_directory("report");
    SHOW(fs::remove_all("frames"));
    fs::create_directories("frames/all");
    std::ofstream held("report/held");

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        held << step << '\n';
        std::ofstream("report/appended", std::ios::app) << step << '\n';
        fs::copy_file("report/appended", "frames/all/" + std::to_string(step));

        long carried = 1;
        std::ifstream("cache/deep/value") >> carried;
        SHOW(carried);
        SHOW(fs::remove_all("cache"));
        fs::create_directories("cache/deep");
        std::ofstream("cache/deep/value") << 2 * carried + step;
        meet();
    }
    SHOW(std::distance(fs::directory_iterator("frames/all"), {}));
    MPI_Finalize();
}
