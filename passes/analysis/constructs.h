// Which statements belong to OpenMP or OpenACC? Clang parses without either, so their pragmas stay
// plain text, which must remain next to the statements that they govern.
#ifndef RESIL_PASSES_ANALYSIS_CONSTRUCTS_H
#define RESIL_PASSES_ANALYSIS_CONSTRUCTS_H

#include "analysis/body.h"
#include "plan.h"

namespace resil {

// Whether it is an OpenMP or OpenACC pragma that the back end will obey.
bool is_obeyed(const Compilation &compilation, const Pragma &pragma);

struct Construct {
    Span span; // from the pragma on
    const Pragma *pragma;
    const clang::Stmt *statement;
    bool is_device_data;
};

class Constructs {
public:
    Constructs(const Unit &unit, const Body &body);

    // The pragma of a construct around `offset` that threads, tasks or a device execute.
    const Pragma *parallel_at(unsigned offset) const { return pragma_of(find(offset, false)); }
    const Construct *outermost_parallel(unsigned offset) const { return find(offset, false); }
    // Of any kind.
    const Construct *innermost(unsigned offset) const;
    // The pragma of a construct around `offset` that keeps data on a device.
    const Pragma *device_data_at(unsigned offset) const { return pragma_of(find(offset, true)); }
    // Those that a device executes.
    std::vector<Span> on_devices() const;
    const std::vector<DataRegion> &data_regions() const { return data_regions_; }
    // Refuses the loops below a site that lies in such a construct.
    void refuse_in_device_data(Site &site) const;

private:
    static const Pragma *pragma_of(const Construct *found) {
        return found ? found->pragma : nullptr;
    }
    const Construct *find(unsigned offset, bool is_device_data) const;

    std::vector<Construct> constructs_;
    std::vector<DataRegion> data_regions_;
};

} // namespace resil

#endif
