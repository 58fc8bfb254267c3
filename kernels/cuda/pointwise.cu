// The kernels with independent items, compiled for the GPU.
#include "kernels/cuda/launch.cuh"
#include "kernels/scatter.hpp"
#include "kernels/sparse.hpp"
#include "kernels/vector_kernels.hpp"

namespace tessera::cuda {

template void for_each(Device, Count, const Fill&);
template void for_each(Device, Count, const Combine&);
template void for_each(Device, Count, const Pointwise&);
template void for_each(Device, Count, const CopyFree&);
template void for_each(Device, Count, const ScaleListed&);
template void for_each(Device, Count, const ConstrainBlocks&);
template void for_each(Device, Count, const InvertBlocks&);
template void for_each(Device, Count, const Gather<float>&);
template void for_each(Device, Count, const Gather<double>&);
template void for_each(Device, Count, const Gather<Count>&);
template void for_each(Device, Count, const CheckPatternEnds&);

}  // namespace tessera::cuda
