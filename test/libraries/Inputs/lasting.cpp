// A library that the loader never unloads, with OpenMP threads that the program does not link.
#include <map>
#include <string>

template <class T>
struct Registry {
    static inline std::map<T, std::string> names{{1, "constructed"}};
};

static thread_local long calls;

extern "C" long stateful_next(int way) {
    long sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    sum += ++calls;
    return sum + static_cast<long>((Registry<int>::names[way] += "more").size());
}
