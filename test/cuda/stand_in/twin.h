// Lets the host's compiler build a program's kernels, whose threads then run one after another. So
// they must not wait for each other.
#ifndef RESIL_CUDA_STAND_IN_TWIN_H
#define RESIL_CUDA_STAND_IN_TWIN_H

#include <cuda_runtime.h>
#include <functional>
#include <tuple>
#include <utility>

inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;

// CUDA's header has these for nvcc alone. The twin never calls them.
template <class Variable, class... Rest>
cudaError_t cudaMemcpyToSymbol(Variable &, Rest...);
template <class Variable>
cudaError_t cudaGetSymbolAddress(void **, Variable &);
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *, cudaFuncAttribute, int);

namespace twin {

using Call = std::function<void(dim3 grid, dim3 block)>;
// Copies the arguments, as a launch does.
using Binder = void(void **arguments, Call &call);

template <class... Parameters, size_t... index>
Call bind(void (*kernel)(Parameters...), void **arguments, std::index_sequence<index...>) {
    return [kernel, copies = std::tuple<Parameters...>(*(Parameters *)arguments[index]...)](
               dim3 grid, dim3 block) {
        gridDim = grid;
        blockDim = block;
        for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
            for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++)
                std::apply(kernel, copies);
    };
}

template <class... Parameters>
Call bind(void (*kernel)(Parameters...), void **arguments) {
    return twin::bind(kernel, arguments, std::index_sequence_for<Parameters...>());
}

} // namespace twin

#define TWIN_OF(kernel)                                                                            \
    extern "C" void bind_##kernel(void **arguments, twin::Call &call) {                            \
        call = twin::bind(kernel, arguments);                                                      \
    }

#endif
