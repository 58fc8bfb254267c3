#include "solvers/linear/solver_costs.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/multigrid/multigrid.hpp"

namespace tessera {

/// A fixed time, and one for each unit of work.
struct Rate {
  double fixed, each;
  [[nodiscard]] double operator()(double work) const { return fixed + each * work; }
};

/// Fitted to the suite of benchmarks/solver_choice.py.
struct SolverCosts::Rates {
  Rate linear_setup, quadratic_setup, linear_iteration, quadratic_iteration, product, assembly;  // by element entries
  Rate ordering;      // by pairs of nodes in elements
  Rate operations;    // of a factorisation
  Rate filling;       // by entries of the factor
  Rate substitution;  // likewise
};

SolverCosts::SolverCosts(const ElementSystem& system)
    : on_gpu_(system.device.is_cuda()),
      is_quadratic_(system.is_quadratic()),
      ranks_(system.layout.comm().size()),
      unknowns_(static_cast<double>(system.total_size())),
      width_(system.width),
      smoothing_(is_quadratic_ ? (2.0 * quadratic_degree(system.worst_quality) + 4) / 10 : 1) {
  if (system.matrix) entries_ = 2.5 * static_cast<double>(system.matrix->values.size());
  for (const ElementBlock* block : system.all_blocks())
    entries_ += static_cast<double>(block->count()) * std::pow(block->nodes_each() * system.width, 2);
  entries_ = system.layout.comm().sum(entries_);
}

const SolverCosts::Rates& SolverCosts::rates() const {
  static constexpr Rates of_cpu{.linear_setup = {5e-3, 20e-9},
                                .quadratic_setup = {5e-3, 8e-9},
                                .linear_iteration = {2e-4, 3e-9},
                                .quadratic_iteration = {2e-4, 1e-9},
                                .product = {2e-5, 0.2e-9},
                                .assembly = {0, 3e-9},
                                .ordering = {0, 100e-9},
                                .operations = {0, 1 / 60e9},
                                .filling = {0, 8e-9},
                                .substitution = {0, 1.2e-9}};
  static constexpr Rates of_gpu{.linear_setup = {30e-3, 0.3e-9},
                                .quadratic_setup = {30e-3, 0.1e-9},
                                .linear_iteration = {4e-4, 6e-12},
                                .quadratic_iteration = {4e-4, 2e-12},
                                .product = {1e-4, 0.3e-12},
                                .assembly = {2e-3, 0.05e-9},
                                .ordering = {0, 70e-9},
                                .operations = {0, 1 / 30e12},
                                .filling = {5e-3, 50e-12},
                                .substitution = {5e-4, 6e-12}};
  return on_gpu_ ? of_gpu : of_cpu;
}

double SolverCosts::multigrid_setup() const {
  return (is_quadratic_ ? rates().quadratic_setup : rates().linear_setup)(entries_ / ranks_);
}

double SolverCosts::iteration() const {
  return (is_quadratic_ ? rates().quadratic_iteration : rates().linear_iteration)(smoothing_ * entries_ / ranks_);
}

double SolverCosts::product() const { return rates().product(entries_ / ranks_); }

double SolverCosts::ordering() const { return rates().ordering(entries_ / (width_ * width_)); }

double SolverCosts::factorisation(const FactorSize& size, FactorPlace place) const {
  const double assembly = rates().assembly(entries_ / ranks_);
  if (place == FactorPlace::root) return assembly + rates().operations(size.operations) + rates().filling(size.entries);
  return assembly + (size.operations / 15e9 + 20e-9 * size.entries + 20e-9 * entries_) / ranks_;
}

double SolverCosts::substitution(const FactorSize& size, FactorPlace place) const {
  const double sending = ranks_ > 1 ? 4e-9 * unknowns_ : 0;
  return sending + (place == FactorPlace::root ? rates().substitution(size.entries) : 3e-9 * size.entries / ranks_);
}

}  // namespace tessera
