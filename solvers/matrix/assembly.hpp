#pragma once

#include "solvers/matrix/element_system.hpp"
#include "solvers/matrix/pattern_cache.hpp"

namespace tessera {

/// This rank's elements, summed into a block for each pair of local nodes that share one. Each row has its diagonal.
BlockMatrix<double> assemble(const ElementSystem& system);
BlockMatrix<double> assemble(const ElementSystem& system, PatternCache& patterns, bool only_linked = false);

/// Sets the values anew, on the pattern that assemble() found.
void reassemble(const ElementSystem& system, BlockMatrix<double>& matrix, bool only_linked = false);

/// Sums the blocks' masses into `system.mass`, on its pattern if it has one.
void reassemble_mass(ElementSystem& system);

/// The pairs of local nodes that share one of its elements, or a further one.
Graph pairs_of(const ElementSystem& system, bool only_linked = false, std::span<const Connectivity> further = {});

}  // namespace tessera
