// The thread-local and threadprivate variables of the main thread and of OpenMP's, with pointers to
// themselves, destructors, and values of a key. Some are first used after the last checkpoint.
// RUN: export OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2
// RUN: all-levels --flags -fopenmp %t/around %s
// RUN: survive --opt -O2 -n 2 --flags '-fopenmp -DIN_REGION' %t/inside %s
#include "../libc/Inputs/ranks.h"

#include <map>
#include <omp.h>
#include <pthread.h>
#include <string>

enum { THREADS = 3 };

static const pthread_t main_thread = pthread_self();

struct Tally {
    std::map<int, std::string> texts;
    ~Tally() {
        if (pthread_equal(pthread_self(), main_thread))
            printf("rank %d ends with %zu texts\n", rank, texts.size());
    }
};

static long private_count = 4;
#pragma omp threadprivate(private_count)
static thread_local Tally early;
static pthread_key_t key;
static long total;

static long advance(int step) {
    long number = omp_get_thread_num(), behind_key = (long)pthread_getspecific(key);
    private_count = private_count * 3 % 1009 + number;
    early.texts[step % 6] += 'a';
    pthread_setspecific(key, (void *)(behind_key + number + 1));
    long sum = private_count + behind_key;
    for (const auto &[place, text] : early.texts)
        sum += place * (long)text.size();
    if (step >= 9) {
        static thread_local Tally late;
        sum += (long)(late.texts[step % 2] += 'b').size();
    }
    return sum;
}

static void add(int step) {
    long own = advance(step);
#pragma omp critical(adding)
    total += own;
}

int main() {
    start();
    pthread_key_create(&key, nullptr);
#ifdef IN_REGION
#pragma omp parallel num_threads(THREADS)
    {
#pragma resil loop
        for (int step = 0; step < STEPS; step++)
            add(step);
    }
#else
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel num_threads(THREADS)
        add(step);
        meet();
    }
#endif
    SHOW(total);
    printf("result %d %ld\n", rank, total);
    return MPI_Finalize();
}
