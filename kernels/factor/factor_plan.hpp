#pragma once

#include <vector>

#include "kernels/factor/front.hpp"
#include "kernels/factor/supernodes.hpp"

namespace tessera {

/// What a factorisation takes.
struct FactorSize {
  double entries = 0;     ///< of L, with the zeros that fronts hold
  double operations = 0;  ///< floating-point
  double bytes = 0;       ///< on the device
};

/// All that follows from a matrix's pattern and an order of elimination. It is on the host.
struct FactorPlan {
  /// A batch has no more fronts than this, which bounds a GPU's workspace.
  static constexpr Index most_in_batch = 4096;

  FactorPlan(Supernodes supernodes, int node_width);

  [[nodiscard]] Count unknowns() const { return std::ssize(places) * width; }

  int width;
  std::vector<Index> places;    ///< of each node in the order of elimination
  std::vector<Index> front_of;  ///< for each place
  /// In the order of their batches, and then an empty one whose offsets are the totals.
  std::vector<Front> fronts;
  std::vector<FrontBatch> batches;  ///< each needs only those before it
  std::vector<Index> boundary, contribution_of;
  std::vector<Contribution> contributions;  ///< ascending by target, and then by source
  std::vector<Index> first_contributions;   ///< for each front: where those to it start
  Count target_rows = 0;
  FactorSize size;
};

}  // namespace tessera
