#pragma once

#include <optional>

#include "solvers/direct/system_matrix.hpp"
#include "solvers/linear/solver_costs.hpp"

namespace tessera {

/// What a factor would have to do from now on.
struct FactorWork {
  double factorisations = 1;
  double substitutions = 0, products = 0;
};

/// What is known of a system's factor before any is made. It learns more only when the answer needs it, since each step
/// costs more than the last: a bound from the size alone, an estimate from the graph, and then the ordering.
/// Everything is collective, and the system must outlive it.
class FactorProspect {
 public:
  /// The factor may also have to find so many modes.
  FactorProspect(const ElementSystem& system, const SolverCosts& costs, double modes);

  /// The time that this work would take, if it fits in memory and that is less than `seconds`.
  std::optional<double> time_if_under(double seconds, const FactorWork& work);

  /// These order the matrix, if that has not been done.
  const RootPlan& plan();
  FactorPlace place();

  /// With the system's values as they are now.
  DistributedMatrix matrix();
  /// With what must be kept beside it.
  [[nodiscard]] FactorSize whole_size() const { return {size_.entries, size_.operations, size_.bytes + bytes_beside_}; }
  /// Frees the matrix that came with the ordering, whose values are old or not needed.
  void drop_matrix() { matrix_.reset(); }
  /// From now on its place is none before this one, in the order of FactorPlace.
  void rule_out_before(FactorPlace first) { first_place_ = first, place_ = std::max(place_, first); }

 private:
  [[nodiscard]] double time_for(const FactorWork& work) const;

  const ElementSystem* system_;
  const SolverCosts* costs_;
  double bytes_beside_;
  FactorSize size_;
  FactorPlace place_ = FactorPlace::root, first_place_ = FactorPlace::root;
  bool is_estimated_ = false;
  std::unique_ptr<SystemMatrix> assembly_;
  std::optional<RootPlan> plan_;
  std::optional<DistributedMatrix> matrix_;
};

}  // namespace tessera
