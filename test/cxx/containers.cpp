// Every standard container, strings, smart pointers, sum types and random engines, on the stack,
// in the heap and among the globals.
// RUN: survive --opt -O2 --flags -std=c++20 --kill 1@6 --kill 0@15 %t %s
// RUN: not grep 'no clear type' %t/gcc-O2.err %t/clang-O2.err
#include "../support/coupling.h"

#include <any>
#include <array>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <random>
#include <set>
#include <stack>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <valarray>
#include <variant>
#include <vector>

namespace {

double table[4] = {1, 2, 3, 4};

struct Everything {
    std::array<std::string, 2> words;
    std::vector<std::vector<double *>> rows;
    std::vector<bool> bits;
    std::deque<std::string> deque;
    std::list<const char *> list;
    std::forward_list<int> forward;
    std::map<std::string, double *> map;
    std::multimap<int, int> multimap;
    std::set<int> set;
    std::multiset<int> multiset;
    std::unordered_map<int, std::string> hashed;
    std::unordered_multimap<int, int> hashed_many;
    std::unordered_set<int> hashed_set;
    std::priority_queue<int> heap;
    std::stack<int> stack;
    std::queue<int> queue;
    std::valarray<double> numbers = std::valarray<double>(1.0, 4);
    std::unique_ptr<double> unique;
    std::shared_ptr<std::string> shared;
    std::weak_ptr<std::string> weak;
    std::set<double *> by_heap_address;
    std::optional<std::string> optional;
    std::variant<int, std::string, double *> variant;
    std::any any;
    std::tuple<int, double *> tuple;
    std::mt19937_64 engine{7};
    std::ranlux24 lagged;
    std::normal_distribution<double> normal;

    void change(int step) {
        int key = static_cast<int>(engine() % 50 + lagged() % 2);
        std::string text(step % 2 ? 3 : 40, static_cast<char>('a' + step));
        words[step % 2] = text;
        rows.emplace_back(step % 3 + 1, &table[step % 4]);
        bits.push_back(key % 2);
        deque.push_front(text);
        list.push_back(step % 2 ? "odd" : "even");
        forward.push_front(key);
        map[text] = &table[key % 4];
        multimap.emplace(key % 5, step);
        set.insert(key);
        multiset.insert(key % 3);
        hashed[key] = text;
        hashed_many.emplace(key % 4, step);
        hashed_set.insert(key);
        heap.push(key);
        stack.push(key);
        queue.push(key);
        numbers = numbers.cshift(1) * 0.5 + normal(engine);
        by_heap_address.erase(unique.get());
        unique = std::make_unique<double>(key);
        by_heap_address.insert(unique.get());
        weak = shared;
        if (step % 3 == 0 || !shared)
            shared = std::make_shared<std::string>(text);
        optional = step % 5 == 4 ? std::nullopt : std::optional(text);
        if (step % 4 == 3)
            variant = &table[key % 4];
        else
            variant = text;
        any = text;
        tuple = {key, &table[step % 4]};
        if (step % 4 == 2 && queue.size() > 1) {
            map.erase(map.begin());
            list.pop_front();
            hashed.erase(hashed.begin());
            queue.pop();
        }
    }

    double digest() const {
        double sum = 0;
        auto add = [&sum](double x) { sum = sum * 0.9 + x; };
        auto add_text = [&add](const std::string &text) {
            add(text.empty() ? 0 : text.back() * static_cast<double>(text.size()));
        };
        for (const auto &word : words)
            add_text(word);
        for (const auto &row : rows)
            add(*row.back());
        for (const auto &text : deque)
            add_text(text);
        for (const char *text : list)
            add(*text);
        for (const auto &[text, number] : map)
            add(*number + text[0]);
        for (const auto &[key, text] : hashed)
            add(key + text[0]);
        for (int key : set)
            add(key + static_cast<double>(hashed_set.count(key) + multiset.count(key % 3) +
                                          multimap.count(key % 5) + hashed_many.count(key % 4)));
        if (rows.empty())
            return sum;
        add(bits.back() + forward.front() + heap.top() + stack.top() + queue.front());
        add(numbers.sum() + **by_heap_address.begin() + *std::get<1>(tuple));
        add(static_cast<double>(weak.use_count()));
        add_text(*shared + optional.value_or("none") + std::any_cast<std::string>(any));
        add(variant.index() == 2 ? *std::get<2>(variant) : std::get<1>(variant)[0]);
        return sum;
    }
};

Everything global;

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Everything local;
    auto shared = std::make_shared<Everything>();
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        for (Everything *each : {&local, &global, shared.get()}) {
            value = couple(value / 2 + each->digest());
            each->change(step + own_rank());
        }
    return finish(value);
}
