#pragma once

#include "kernels/device.hpp"
#include "mesh/mesh.hpp"
#include "solvers/element_system.hpp"

namespace tessera {

/// Bytes, summed over the ranks.
struct MemoryEstimate {
  double host = 0, device = 0;
};

/// Collective. Roughly what a multigrid solve with the default operator needs at its peak.
MemoryEstimate estimate_memory(const Mesh& mesh, int width, Backend backend);

/// Collective. Whether a factorisation would take under half of the machines' memory, even for a compact body.
bool factorisation_fits(const ElementSystem& system);

}  // namespace tessera
