// Clang checks each integer conversion for a loss of bits, even with no warnings wanted, in time by
// the square of the expression's length. Generated code has sums of thousands of terms.
#ifndef RESIL_PASSES_INPUT_LONG_STATEMENTS_H
#define RESIL_PASSES_INPUT_LONG_STATEMENTS_H

namespace clang {
class CompilerInstance;
}

namespace resil {

void skip_checks_of_long_statements(clang::CompilerInstance &compiler);

} // namespace resil

#endif
