#pragma once

#include "kernels/algebra/graph.hpp"
#include "solvers/element_system.hpp"

namespace tessera {

/// A quadratic system seen through its corner nodes. Its matrix is Pᵀ K P, on curved cells too.
struct LinearLevel {
  ElementSystem system;  ///< for assembly alone; it views the quadratic system's geometry
  Graph supports;        ///< P: each owned node takes the mean of these corners
};

/// Collective.
LinearLevel make_linear_level(const ElementSystem& fine);

}  // namespace tessera
