#include "cxx/unwinding.h"

#include "resil_abi.h"

extern "C" {
#include "base/report.h"
}

#include <exception>

namespace {

bool in_flight;
std::terminate_handler programs_handler;

[[noreturn]] void explain_termination() {
    report_fatal("a failure met an MPI call under a destructor or a noexcept function, which "
                 "cannot be unwound; move the call, or declare that function noexcept(false)");
}

} // namespace

// A handler that ends with the failure still in flight would let the program run on with garbage.
resil::restart::~restart() {
    if (in_flight)
        report_fatal(
            "a `catch (...)` in code that was not built with resilcxx swallowed a failure; "
            "rebuild that code with resilcxx, or make the handler rethrow");
}

void unwinding_caught() {
    if (in_flight)
        std::set_terminate(programs_handler);
    in_flight = false;
}

void resil_unwind() {
    programs_handler = std::set_terminate(explain_termination);
    in_flight = true;
    throw resil::restart();
}

int resil_guard(void (*call)(void *), void *argument) {
    try {
        call(argument);
        return 0;
    } catch (const resil::restart &) {
        unwinding_caught();
        return 1;
    }
}

const void *unwinding_guard_return;

static void note_return(void *) {
    unwinding_guard_return = __builtin_return_address(0);
}

__attribute__((constructor)) static void find_guard_return() {
    auto *volatile never_inlined = resil_guard;
    never_inlined(note_return, nullptr);
}
