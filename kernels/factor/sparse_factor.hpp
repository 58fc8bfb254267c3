#pragma once

#include <memory>

#include "kernels/algebra/block_matrix.hpp"
#include "kernels/device/cpu_vectors.hpp"
#include "kernels/device/mirror.hpp"
#include "kernels/factor/front_solves.hpp"

namespace tessera {

struct Pivots {
  Count negative = 0;  ///< as many as the matrix has negative eigenvalues, if none is zero
  Count zero = 0;      ///< to within rounding; see PivotRule
  Count weak = 0;      ///< under 10⁻⁹ of their diagonal entries, with the zero ones
};

/// The pivot that is the smallest share of its diagonal entry: the first that is zero, if any is.
struct WeakestPivot {
  Count unknown = -1;
  double share = 1;
};

/// A = L S Lᵀ for symmetric matrices of one pattern, on a device. The order of elimination is fixed, so an indefinite
/// matrix may meet a zero pivot although it is regular, or lose digits to a small one.
class SparseFactor {
 public:
  /// Takes the memory that the plan states. On the CPU it uses vectors of so many bytes.
  SparseFactor(Device device, std::shared_ptr<const FactorPlan> plan, int vector_bytes = widest_vector_bytes());

  /// The matrix has the plan's pattern, or a part of it, with its columns in any order. `held` is null or has a flag
  /// for each unknown: those that are set get a row and a column of the identity.
  Pivots factor(const BlockMatrix<double>& matrix, PivotRule rule, const std::uint8_t* held = nullptr);

  /// x = A⁻¹ b for `count` vectors that follow each other in memory. x may be b.
  void solve(const double* b, double* x, int count = 1) { solves_.solve(view_, places_.data(), b, x, count); }

  [[nodiscard]] WeakestPivot weakest_pivot() const;
  [[nodiscard]] const FactorPlan& plan() const { return *plan_; }

 private:
  Device device_;
  int vector_bytes_;
  std::shared_ptr<const FactorPlan> plan_;
  Buffer<double> panels_, pivot_shares_;
  Buffer<std::int8_t> signs_;
  Buffer<int> target_rows_;
  Mirror<Index> places_, front_of_, boundary_, contribution_of_;
  Mirror<Front> fronts_;
  Mirror<Contribution> contributions_;
  FactorView view_;
  FrontSolves solves_;
};

}  // namespace tessera
