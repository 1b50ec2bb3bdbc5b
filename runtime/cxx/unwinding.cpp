#include "cxx/unwinding.h"

#include "resil_abi.h"

extern "C" {
#include "base/report.h"
}

#include <cstdint>
#include <dlfcn.h>
#include <exception>
#include <initializer_list>
#include <link.h>
#include <unwind.h>

namespace {

bool in_flight;
std::terminate_handler programs_handler;

struct Place {
    const char *module = "the program";
    std::uintptr_t offset = 0;
};

// Stops at the innermost frame that is neither Resil's nor the C++ library's.
_Unwind_Reason_Code find_place(_Unwind_Context *frame, void *place) {
    Dl_info found, other;
    link_map *module = nullptr;
    std::uintptr_t code = _Unwind_GetIP(frame) - 1;
    if (!dladdr1(reinterpret_cast<void *>(code), &found, reinterpret_cast<void **>(&module),
                 RTLD_DL_LINKMAP))
        return _URC_NO_REASON;
    for (void *function :
         {reinterpret_cast<void *>(find_place), reinterpret_cast<void *>(std::terminate),
          reinterpret_cast<void *>(_Unwind_Backtrace)})
        if (dladdr(function, &other) && other.dli_fbase == found.dli_fbase)
            return _URC_NO_REASON;
    *static_cast<Place *>(place) = {found.dli_fname, code - module->l_addr};
    return _URC_END_OF_STACK;
}

[[noreturn]] void explain_termination() {
    Place place;
    _Unwind_Backtrace(find_place, &place);
    report_fatal("a failure met an MPI call under a destructor or a noexcept function, which "
                 "cannot be unwound; move the call, or declare that function noexcept(false). "
                 "`addr2line -Cfie %s %#zx` names the place",
                 place.module, place.offset);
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
