// How long multigrid and a factor are likely to take. Nothing is timed, so the same job always makes the same choice.
#pragma once

#include "solvers/direct/factor_place.hpp"
#include "solvers/matrix/element_system.hpp"

namespace tessera {

/// In seconds on one H200, or on two cores of a server for each rank. Only their ratios matter.
class SolverCosts {
 public:
  /// Collective.
  explicit SolverCosts(const ElementSystem& system);

  [[nodiscard]] double multigrid_setup() const;
  /// For new values, on average.
  [[nodiscard]] double multigrid_refresh() const;
  /// With a cycle.
  [[nodiscard]] double iteration() const;
  /// Of the matrix with a vector, and the vector operations that go with it.
  [[nodiscard]] double product() const;

  /// The bytes that go with a factor: the assembled matrix, and for so many modes, its copies and the search's vectors.
  [[nodiscard]] double bytes_beside_factor(double modes) const;
  /// With the symbolic work.
  [[nodiscard]] double ordering() const;
  /// With the assembly of the matrix.
  [[nodiscard]] double factorisation(const FactorSize& size, FactorPlace place) const;
  /// One pass forwards and one backwards.
  [[nodiscard]] double substitution(const FactorSize& size, FactorPlace place) const;

 private:
  struct Rates;
  [[nodiscard]] const Rates& rates() const;

  bool on_gpu_, is_quadratic_;
  double ranks_, unknowns_, width_;
  double entries_ = 0;  // of all element matrices
  double work_ = 0;     // of one rank in a product, in unknowns of a tet10 mesh
  double smoothing_;    // the cost of the finest level's smoother, over the usual one's
};

}  // namespace tessera
