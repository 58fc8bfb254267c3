// The size of a factor before the matrix is ordered, which takes longer than multigrid does on a bulky part. Both err
// on the small side.
#pragma once

#include "kernels/factor/factor_plan.hpp"
#include "solvers/matrix/element_system.hpp"

namespace tessera {

/// As if the model were a sheet. It costs nothing.
FactorSize least_factor_size(const ElementSystem& system);

/// Collective. From the model's narrowest section near its middle, which one sweep through the graph finds.
FactorSize estimate_factor_size(const ElementSystem& system);

}  // namespace tessera
