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
  Rate linear_setup, quadratic_setup, linear_iteration, quadratic_iteration, product;  // by `work_`
  Rate assembly;      // by the entries of element matrices
  Rate ordering;      // by the pairs of nodes in elements, and 32 more for each node
  Rate operations;    // of a factorisation
  Rate filling;       // by the entries of the factor
  Rate substitution;  // likewise
};

SolverCosts::SolverCosts(const ElementSystem& system)
    : on_gpu_(system.device.is_cuda()),
      is_quadratic_(system.is_quadratic()),
      ranks_(system.layout.comm().size()),
      unknowns_(static_cast<double>(system.total_size())),
      width_(system.width),
      smoothing_(is_quadratic_ ? (quadratic_degree(system.worst_quality) + 5.0) / 8 : 1) {
  constexpr double entries_of_tet10 = 200;  // for each unknown
  if (system.matrix) work_ = entries_ = 2.5 * static_cast<double>(system.matrix->values.size());
  for (const ElementBlock* block : system.all_blocks()) {
    const double entries = static_cast<double>(block->count()) * std::pow(block->nodes_each() * system.width, 2);
    const bool is_mixed = block->cells && block->cells->pressure_modes > 0;
    entries_ += entries;
    work_ += (is_mixed && is_quadratic_ ? (on_gpu_ ? 5 : 8) : 1) * entries;
  }
  if (system.mass_factor > 0) work_ += 2 * entries_ / width_;
  entries_ = system.layout.comm().sum(entries_);
  work_ = (unknowns_ + system.layout.comm().sum(work_) / entries_of_tet10) / (2 * ranks_);
}

const SolverCosts::Rates& SolverCosts::rates() const {
  static constexpr Rates of_cpu{.linear_setup = {3e-3, 3.2e-6},
                                .quadratic_setup = {3e-3, 0.8e-6},
                                .linear_iteration = {1e-4, 0.3e-6},
                                .quadratic_iteration = {1e-4, 0.065e-6},
                                .product = {1e-5, 0.014e-6},
                                .assembly = {0, 10e-9},
                                .ordering = {0, 60e-9},
                                .operations = {0, 1 / 110e9},
                                .filling = {0, 5e-9},
                                .substitution = {1e-4, 0.6e-9}};
  static constexpr Rates of_gpu{.linear_setup = {28e-3, 0.035e-6},
                                .quadratic_setup = {28e-3, 0.015e-6},
                                .linear_iteration = {5e-4, 2.2e-9},
                                .quadratic_iteration = {4.2e-4, 0.65e-9},
                                .product = {1.5e-5, 0.08e-9},
                                .assembly = {1e-3, 0.04e-9},
                                .ordering = {14e-3, 38e-9},
                                .operations = {0, 1 / 34e12},
                                .filling = {1.5e-3, 45e-12},
                                .substitution = {2e-4, 5.7e-12}};
  return on_gpu_ ? of_gpu : of_cpu;
}

double SolverCosts::multigrid_setup() const {
  return (is_quadratic_ ? rates().quadratic_setup : rates().linear_setup)(work_);
}

double SolverCosts::multigrid_refresh() const {
  return 2 * iteration() + (is_quadratic_ ? rates().quadratic_setup : rates().linear_setup).each * work_ / 6;
}

double SolverCosts::iteration() const {
  return (is_quadratic_ ? rates().quadratic_iteration : rates().linear_iteration)(smoothing_ * work_);
}

double SolverCosts::product() const { return rates().product(work_); }

double SolverCosts::bytes_beside_factor(double modes) const {
  const double matrix = 8 * entries_ / 2;
  return modes > 0 ? 3 * matrix + 16 * (4 * modes + 100) * unknowns_ : matrix;
}

double SolverCosts::ordering() const {
  return rates().ordering(entries_ / (width_ * width_) + 32 * unknowns_ / width_);
}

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
