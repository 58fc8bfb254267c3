#pragma once

#include "solvers/matrix/constrained_matrix.hpp"

namespace tessera {

enum class Precision : std::uint8_t { single, full };

/// One symmetric multigrid cycle on the device: the given level, a linear one below it if it is quadratic, then
/// aggregates, down to a direct solve. Everything is collective.
class Multigrid : public Operator {
 public:
  /// After a refresh of the matrix, which is now about `ratio` times what it was when the coarse levels were made.
  /// A matrix-free finest level takes its values, its diagonal and a new bound. Assembled levels are only scaled, so
  /// the cycle stays positive definite whatever has changed.
  virtual void renew_finest(double ratio) = 0;
  /// Gives every level new values and bounds, on the aggregates and patterns that it has. Returns false, and changes
  /// nothing, if those were not kept or if its precision cannot hold the new entries.
  [[nodiscard]] virtual bool renew_all_levels() = 0;

  /// The unknowns on each level, finest first.
  [[nodiscard]] virtual const std::vector<Global>& sizes() const = 0;
  [[nodiscard]] virtual Precision precision() const = 0;
  /// How often it has looked for a level's aggregates or for a sparsity pattern.
  [[nodiscard]] virtual int searches() const = 0;
};

struct MultigridOptions {
  Count coarse_size;  ///< a level with at most this many unknowns is the last
  /// The cycle is in single precision if this allows it, and if that can hold the matrix's entries.
  Precision least = Precision::single;
  bool is_renewable = false;  ///< it keeps its aggregates and patterns
};

/// Stretched cells and slivers have soft modes that no coarser level holds. More smoothing on the quadratic level
/// removes them for about the work of more iterations, and with fewer visits to the other levels.
int quadratic_degree(double worst_quality);

/// Collective. The matrix must outlive it.
std::unique_ptr<Multigrid> make_multigrid(const ConstrainedMatrix& matrix, const MultigridOptions& options);

}  // namespace tessera
