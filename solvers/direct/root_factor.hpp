// A factor of a matrix that is spread over the ranks. The root holds all of it, on its device. Everything is
// collective.
#pragma once

#include <future>
#include <memory>

#include "kernels/factor/sparse_factor.hpp"
#include "solvers/matrix/distributed_matrix.hpp"
#include "solvers/matrix/operator.hpp"

namespace tessera {

struct RootPlan {
  std::shared_ptr<const FactorPlan> plan;  ///< null but on the root
  FactorSize size;
  std::uint64_t digest = 0;  ///< of the pattern, on the root
};

/// The root orders on other threads, while the caller goes on.
class PendingPlan {
 public:
  /// For this rank's rows of a symmetric pattern. If `known` is for the same pattern, it serves again.
  PendingPlan(const Graph& rows, const Layout& columns, int width, const RootPlan& known = {});
  RootPlan get();

 private:
  Communicator comm_;
  std::future<RootPlan> on_root_;
};

class RootFactor final : public Operator {
 public:
  /// Takes the memory. `layout` says which rank has which rows.
  RootFactor(Device device, const Layout& layout, int width, const RootPlan& plan);

  /// `held` is null, or on the device with a flag for each of this rank's unknowns. See SparseFactor.
  Pivots factor(const DistributedMatrix& matrix, PivotRule rule, const std::uint8_t* held = nullptr);
  /// Its unknown is a global one.
  [[nodiscard]] WeakestPivot weakest_pivot() const;

  void apply(const double* x, double* y) override { solve(x, y, 1); }
  /// For `count` vectors of this rank's entries, which follow each other in memory. x may be b.
  void solve(const double* b, double* x, int count);

 private:
  Device device_;
  Communicator comm_;
  std::vector<int> counts_, offsets_;     // of each rank's unknowns
  std::unique_ptr<SparseFactor> factor_;  // on the root
  Buffer<double> whole_, on_host_;        // vectors on their way to and from the root
};

}  // namespace tessera
