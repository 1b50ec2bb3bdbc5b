// Of which variables does each thread of a parallel region get a copy?
#ifndef RESIL_PASSES_ANALYSIS_SHARING_H
#define RESIL_PASSES_ANALYSIS_SHARING_H

#include "analysis/unit.h"

namespace resil {

struct PrivateCopy {
    enum class Kind : std::uint8_t { Private, FirstPrivate, Reduction };

    Kind kind;
    std::string expression; // as the clause has it
    std::string name;       // without qualifiers
};

// Reads the clauses of an `omp parallel`, and reports those whose copies are out of reach.
std::vector<PrivateCopy> read_private_copies(const Unit &unit, const Pragma &pragma);

} // namespace resil

#endif
