#include "analysis/passes.h"

#include "analysis/device_code.h"
#include "analysis/locals.h"

namespace resil {

Plan analyze(const Unit &unit) {
    Plan plan;
    Inventory inventory = take_inventory(unit);
    TypeTable types(unit, plan);
    Analysis analysis{unit, inventory, types, plan};
    Reachability loops(unit, inventory, Goal::Loop);
    Reachability mpi(unit, inventory, Goal::Mpi);
    llvm::DenseSet<unsigned> device_code = find_device_code(unit, inventory);

    for (const Body &body : inventory.bodies) {
        if (!body.function || !body.is_user)
            continue;
        find_function_statics(analysis, body);
        if (body.is_instance)
            continue;
        Constructs constructs(unit, body);
        llvm::append_range(plan.data_regions, constructs.data_regions());
        Locals locals(analysis, body);
        LoopSites sites = find_loops(analysis, body, constructs, locals);
        find_exits(analysis, body, sites);
        find_scratch(analysis, body, sites, locals);
        if (!device_code.contains(body.offset)) {
            find_frames(analysis, body, constructs, loops, locals);
            find_probes(analysis, body, constructs, mpi);
        }
        if (unit.is_cxx())
            find_catch_alls(analysis, body);
        else
            find_guards(analysis, body, constructs, mpi, sites);
    }
    find_globals(analysis);
    find_serializers(analysis);
    find_obstacles(analysis);
    find_addresses_in_integers(analysis);
    find_allocations(analysis);
    find_redirections(analysis);
    if (unit.compilation.explains && plan.loops.empty())
        find_candidates(analysis, mpi);
    types.finish();
    plan.defines_type_info = inventory.defines_type_info;
    return plan;
}

} // namespace resil
