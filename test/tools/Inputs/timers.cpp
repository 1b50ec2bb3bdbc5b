// Keeps and prints a sum of each clock's readings.
#include <chrono>
#include <cstdio>
#include <ctime>
#include <mpi.h>
#include <omp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>
#include <vector>

template <class Clock>
static double ticks_of() {
    return static_cast<double>(Clock::now().time_since_epoch().count());
}

static std::vector<double> read_clocks() {
    timeval day{};
    timespec thread{}, raw{};
    rusage used{};
    tms spent{};
    gettimeofday(&day, nullptr);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &thread);
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, &raw);
    getrusage(RUSAGE_SELF, &used);
    std::vector<double> readings = {MPI_Wtime(), omp_get_wtime(),
                                    ticks_of<std::chrono::steady_clock>(),
                                    ticks_of<std::chrono::system_clock>()};
    for (long count : {day.tv_usec, thread.tv_nsec, raw.tv_nsec, used.ru_utime.tv_usec, clock(),
                       times(&spent), time(nullptr)})
        readings.push_back(static_cast<double>(count));
    return readings;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::vector<double> sums = read_clocks();
#pragma resil loop
    for (int step = 0; step < 12; step++) {
        std::vector<double> readings = read_clocks();
        for (size_t i = 0; i < sums.size(); i++)
            sums[i] += readings[i];
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (size_t i = 0; i < sums.size(); i++)
        std::printf("clock %zu: %.17g\n", i, sums[i]);
    return MPI_Finalize();
}
