// The entry points of MPI's functions. Each leads to its wrapper in mpi/.
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1

#include "cxx/unwinding.h"
#include "resil_abi.h"

#include <mpi.h>

extern "C" {
#include "base/context.h"
#include "entry/mpi_callers.h"
#include "job/mpi_lock.h"
#include "recovery/deferral.h"
}

namespace {

using rank_ranges = int (*)[3];

// Where a failure must not leave the call, the program gets what the wrapper answers during a
// rollback.
template <typename Call>
[[gnu::always_inline]] inline auto enter(Call call) {
    HOLDING_MPI_LOCK;
    try {
        return call();
    } catch (const resil::restart &) {
        if (!deferral_holds_here())
            throw;
        unwinding_caught();
    }
    return call();
}

} // namespace

// Parts of MPI, such as MPICH's MPI-IO, call functions by the program's names with MPI's own
// objects.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define ENTRY(Result, name, parameters, arguments)                                                 \
    extern "C" [[gnu::visibility("hidden")]] Result resil_##name parameters;                       \
    extern "C" RESIL_EXPORT Result name parameters {                                               \
        static void *real;                                                                         \
        if (__builtin_expect(context.runtime_depth, 0) && called_by_mpi(CALLER))                   \
            return reinterpret_cast<Result(*) parameters>(                                         \
                real ? real : context_next_symbol("P" #name, &real)) arguments;                    \
        return enter([&] { return resil_##name arguments; });                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "mpi_entries.inc"
