#include "analysis/device_code.h"

#include "analysis/call_graph.h"
#include "analysis/constructs.h"

#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace resil {
namespace {

struct DeviceText {
    std::vector<Span> spans;
    llvm::StringSet<> names;

    bool contains(unsigned offset) const {
        return llvm::any_of(spans, [&](Span span) { return span.contains(offset); });
    }
};

// `declare target` either lists names, or begins a stretch of declarations.
DeviceText find_device_text(const Unit &unit, const Inventory &inventory) {
    DeviceText text;
    std::vector<unsigned> open;
    for (const Pragma &pragma : unit.source.pragmas()) {
        bool is_declaration = pragma.starts_with("omp declare target");
        if (pragma.starts_with("omp begin declare target") ||
            (is_declaration && pragma.words.size() == 3))
            open.push_back(pragma.span.end);
        else if (is_declaration)
            text.names.insert(pragma.words.begin() + 3, pragma.words.end());
        if (!pragma.starts_with("omp end declare target") || open.empty())
            continue;
        text.spans.push_back({open.back(), pragma.span.begin});
        open.pop_back();
    }
    for (const Body &body : inventory.bodies)
        if (body.function && body.is_user && !body.is_instance)
            llvm::append_range(text.spans, Constructs(unit, body).on_devices());
    return text;
}

bool is_declared(const Unit &unit, const DeviceText &text, const FunctionDecl *function) {
    return text.names.contains(plain_name(function)) ||
           llvm::any_of(function->redecls(), [&](const FunctionDecl *declaration) {
               return text.contains(unit.offset(declaration->getLocation()));
           });
}

} // namespace

llvm::DenseSet<unsigned> find_device_code(const Unit &unit, const Inventory &inventory) {
    llvm::DenseSet<unsigned> found;
    if (!unit.compilation.offloads())
        return found;
    DeviceText text = find_device_text(unit, inventory);
    for (const Body &body : inventory.bodies)
        if (body.function && is_declared(unit, text, body.function))
            found.insert(body.offset);
    for (bool has_grown = true; std::exchange(has_grown, false);)
        for (const Body &body : inventory.bodies)
            for (const Stmt *node : body.nodes()) {
                const FunctionDecl *callee =
                    isa<CallExpr, CXXConstructExpr>(node) ? named_callee(node) : nullptr;
                if (callee && callee->getBody() &&
                    (found.contains(body.offset) ||
                     text.contains(unit.offset(node->getBeginLoc()))))
                    has_grown |= found.insert(unit.offset(callee->getBody()->getBeginLoc())).second;
            }
    return found;
}

} // namespace resil
