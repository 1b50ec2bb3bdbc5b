// Idle threads come back, with what they keep on their stacks, however they wait, wherever their
// pool lives and whenever it was started.
// RUN: all-levels --flags '-std=c++20 -pthread -fstack-protector-all' %t %s
//
// A failure after the loop sends the survivors back to the start of main.
// RUN: resil run -n 2 --spares 1 --every 4 --kill-at 1@finish --events %t/late.events %t/local? \
// RUN:   | sort --stable --key 2,2 | diff - <(sort --stable --key 2,2 %t/plain.out)
// RUN: grep '"role":"replacement"' %t/late.events
#include "../libc/Inputs/ranks.h"

#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <poll.h>
#include <thread>

// Each round has a number, and the thread remembers the last that it has served.
template <class Signal>
class Pool {
public:
    long run() {
        signal_.announce(asked_);
        long round = asked_;
        signal_.await([&] { return served_ == round; }, served_);
        return answer_;
    }

    ~Pool() {
        quits_ = true;
        signal_.announce(asked_);
        thread_.join();
    }

private:
    void serve() {
        for (long last = 0, sum = 0;; last = asked_, signal_.announce(served_)) {
            signal_.await([&] { return asked_ != last; }, asked_);
            if (quits_)
                return;
            answer_ = sum += 2 * last + 1;
        }
    }

    Signal signal_;
    std::atomic<int> asked_ = 0, served_ = 0;
    std::atomic<bool> quits_ = false;
    long answer_ = 0;
    std::thread thread_{[this] { serve(); }};
};

template <bool is_timed>
struct ByCondition {
    std::mutex lock;
    std::condition_variable changed;

    void announce(std::atomic<int> &count) {
        std::lock_guard hold(lock);
        count++;
        changed.notify_all();
    }

    void await(auto is_ready, std::atomic<int> &) {
        std::unique_lock hold(lock);
        while (!is_ready())
            is_timed ? (void)changed.wait_for(hold, std::chrono::milliseconds(2))
                     : changed.wait(hold);
    }
};

struct ByFutex {
    void announce(std::atomic<int> &count) {
        count++;
        count.notify_all();
    }

    void await(auto is_ready, std::atomic<int> &count) {
        for (int seen = count; !is_ready(); seen = count)
            count.wait(seen);
    }
};

struct BySleep {
    void announce(std::atomic<int> &count) { count++; }

    void await(auto is_ready, std::atomic<int> &) {
        while (!is_ready())
            usleep(500);
    }
};

static int orders[2], answers[2];

static void answer_orders(bool polls) {
    pollfd entry = {orders[0], POLLIN, 0};
    for (long order; (!polls || poll(&entry, 1, -1)) && read(orders[0], &order, sizeof order) > 0;)
        MUST(write(answers[1], &(order *= 3), sizeof order) > 0);
}

static long ask_by_pipe(long order) {
    MUST(write(orders[1], &order, sizeof order) > 0 && read(answers[0], &order, sizeof order) > 0);
    return order;
}

static Pool<ByCondition<false>> global;

template <int>
static long run_static() {
    static Pool<ByCondition<false>> pool;
    return pool.run();
}

static pthread_barrier_t barrier;
static long rounds;

static void *count_rounds(void *) {
    for (long own = 1;; own++) {
        pthread_barrier_wait(&barrier);
        rounds += own;
        pthread_barrier_wait(&barrier);
    }
}

int main() {
    start();
    Pool<ByCondition<true>> local;
    std::unique_ptr<Pool<ByFutex>> passing;
    auto polling = std::make_unique<Pool<BySleep>>();
    pthread_t counter;
    pthread_barrier_init(&barrier, nullptr, 2);
    pthread_create(&counter, nullptr, count_rounds, nullptr);
    std::future<long> pending = std::async(std::launch::async, [] { return 0L; });
    MUST(pipe(orders) == 0 && pipe(answers) == 0);
    for (bool polls : {false, false, true})
        std::thread(answer_orders, polls).detach();
    run_static<0>();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step % 7 == 2)
            passing = std::make_unique<Pool<ByFutex>>();
        SHOW(global.run() + local.run() + polling->run());
        SHOW(run_static<0>() + run_static<1>() + (step >= 9 ? run_static<2>() : 0));
        SHOW(ask_by_pipe(step));
        SHOW(passing ? passing->run() : 0);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        SHOW(rounds + pending.get());
        pending = std::async(std::launch::async, [step] { return 3L * step; });
        meet();
    }
    return MPI_Finalize();
}
