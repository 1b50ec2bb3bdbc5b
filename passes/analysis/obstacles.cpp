// Which state is out of Resil's sight? The runtime refuses to checkpoint, and names it.
#include "analysis/obstacles.h"

using namespace clang;

namespace resil {
namespace {

constexpr const char *device_allocator_prefixes[] = {"cuMemAlloc",           "hipMalloc",
                                                     "hipExtMalloc",         "omp_target_alloc",
                                                     "acc_malloc",           "acc_copyin",
                                                     "acc_create",           "acc_pcopyin",
                                                     "acc_pcreate",          "acc_present_or_",
                                                     "malloc_device",        "malloc_shared",
                                                     "aligned_alloc_device", "aligned_alloc_shared",
                                                     "clCreateBuffer",       "zeMemAllocDevice",
                                                     "zeMemAllocShared"};

constexpr const char *device_data_directives[] = {"omp target enter data", "acc enter data"};

Site obstacle(unsigned offset, std::string name, std::string description) {
    Site site;
    site.kind = RESIL_OBSTACLE;
    site.offset = offset;
    site.name = std::move(name);
    site.detail = std::move(description);
    return site;
}

// The name of the device allocator that `call` calls, or nothing. A program's own function may
// have such a name, and then it has a body.
std::string device_allocator(const Unit &unit, const CallExpr *call) {
    std::string name;
    const FunctionDecl *callee = call->getDirectCallee();
    if (const auto *overloads = dyn_cast<UnresolvedLookupExpr>(call->getCallee()))
        name = overloads->getName().getAsString();
    else if (callee && !(callee->isDefined() && unit.is_user(callee) &&
                         StringRef(plain_name(callee)).contains("alloc_")))
        name = plain_name(callee);
    bool matches = llvm::any_of(device_allocator_prefixes, [&](const char *prefix) {
        return StringRef(name).starts_with(prefix);
    });
    return matches && !(name == "omp_target_alloc" && unit.compilation.offloads()) ? name : "";
}

void find_device_allocations(const Analysis &analysis, const Body &body) {
    for (const Stmt *node : body.nodes()) {
        const auto *call = dyn_cast<CallExpr>(node);
        std::string name = call ? device_allocator(analysis.unit, call) : "";
        if (name.empty())
            continue;
        Span span = analysis.unit.span(call);
        Site site = obstacle(span.begin, name, "an allocation of device memory");
        site.function = body.function ? plain_name(body.function) : "";
        analysis.plan.obstacles.push_back({span, analysis.plan.add_site(std::move(site)), false});
    }
}

void find_pragmas(const Analysis &analysis) {
    const Unit &unit = analysis.unit;
    for (const Pragma &pragma : unit.source.pragmas()) {
        unsigned offset = pragma.span.begin;
        if (!is_obeyed(unit.compilation, pragma) || unit.source.is_system(offset))
            continue;
        for (const char *name : device_data_directives)
            if (pragma.starts_with(name) &&
                !(pragma.starts_with("omp") && unit.compilation.offloads()))
                analysis.plan.obstacles.push_back(
                    {pragma.span,
                     analysis.plan.add_site(obstacle(offset, name, "data on a device")), true});
        if (!pragma.starts_with("omp threadprivate"))
            continue;
        for (const std::string &name : llvm::drop_begin(pragma.words, 2)) {
            Site site = obstacle(offset, name, "a threadprivate variable");
            site.flags = RESIL_ALWAYS;
            analysis.plan.add_site(std::move(site));
        }
    }
}

} // namespace

void note_untyped_variable(const Analysis &analysis, const VarDecl *variable,
                           const std::string &description) {
    Site site = obstacle(analysis.unit.offset(variable->getLocation()), variable->getNameAsString(),
                         description);
    site.flags = RESIL_ALWAYS;
    if (const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext()))
        site.function = plain_name(function);
    analysis.plan.add_site(std::move(site));
}

void find_obstacles(const Analysis &analysis) {
    for (const Body &body : analysis.inventory.bodies)
        if (body.is_user && !body.is_instance)
            find_device_allocations(analysis, body);
    find_pragmas(analysis);
}

} // namespace resil
