#pragma once

#include <memory>

#include "solvers/matrix/distributed_matrix.hpp"
#include "solvers/matrix/operator.hpp"

namespace tessera {

/// Collective. The inverse of the last level: dense if that is the faster, or else a sparse factor.
std::unique_ptr<Operator> invert_coarsest(const DistributedMatrix& matrix);

}  // namespace tessera
