// Conjugate gradients for the tangent of a nonlinear solid, which is symmetric but may be indefinite.
#pragma once

#include "solvers/linear/iteration_forecast.hpp"
#include "solvers/matrix/constrained_matrix.hpp"

namespace tessera {

/// The recurrence holds for any symmetric matrix and preconditioner, so it goes on through a direction of negative
/// curvature, and notes it. Everything is collective, and the matrix must outlive it.
class ConjugateGradients {
 public:
  /// For A x = b from x = 0, where b is zero at the fixed entries.
  ConjugateGradients(ConstrainedMatrix& matrix, const Buffer<double>& b);

  /// Iterates until ‖r‖ ≤ rtol ‖b‖, and returns whether it got there. It gives up when it stalls, or when the outlook
  /// says so. A later call, with another preconditioner, goes on from what this one gained.
  bool solve(Operator& preconditioner, double rtol, int most_iterations, const Outlook& outlook = {});
  /// Iterates until it meets negative curvature, or the residual has fallen by `rtol` in the preconditioner's norm.
  void seek_negative_curvature(Operator& preconditioner, double rtol, int most_iterations);

  /// u += T x
  void add_solution(Buffer<double>& u);
  [[nodiscard]] int iterations() const { return iterations_; }
  /// ‖r‖ / ‖b‖, by the recurrence.
  [[nodiscard]] double residual() const { return residual_; }
  /// Whether it has met a p with pᵀA p ≤ 0, which proves that A is not positive definite.
  [[nodiscard]] bool is_indefinite() const { return is_indefinite_; }
  /// The last direction. After seek_negative_curvature(), it is the one that was found.
  [[nodiscard]] const Buffer<double>& direction() const { return p_; }

 private:
  /// Finds the next direction, which for the `first` has nothing of the last.
  void turn(Operator& preconditioner, bool first);
  /// Moves along it. Returns false, and changes nothing, if the recurrence has broken down.
  bool advance();
  [[nodiscard]] double dot(const Buffer<double>& x, const Buffer<double>& y) const;

  ConstrainedMatrix* matrix_;
  Device device_;
  double scale_ = 1;  // of x and r: a power of two that keeps their squares from overflow and underflow
  Buffer<double> x_, r_, p_, work_;
  double b_norm_ = 0, residual_ = 1, rz_ = 0;
  int iterations_ = 0;
  bool is_indefinite_ = false;
};

}  // namespace tessera
