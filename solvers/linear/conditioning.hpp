// With a preconditioner B, the error of a solve is at most B r over the least eigenvalue of B A. That eigenvalue is not
// known, and a solve whose load hardly excites its mode does not show it. So two signs of a small one are watched.
#pragma once

#include "solvers/matrix/constrained_matrix.hpp"

namespace tessera {

/// What the solves with one matrix and one preconditioner have shown of their condition.
class Conditioning {
 public:
  /// For a factor, to which a contrast in stiffness makes no difference.
  Conditioning() = default;
  /// Collective. For multigrid.
  explicit Conditioning(const ConstrainedMatrix& stiffness);

  /// Takes an iteration that multiplied the residual by `reduction`.
  void learn_rate(int iterations, double reduction);
  /// Takes ‖B r‖ / ‖D⁻¹r‖ for some residual.
  void learn_gain(double gain);

  /// The error, from the sizes of B r and of the last correction.
  [[nodiscard]] double error(double preconditioned, double correction) const;
  /// The largest so far, or 0.
  [[nodiscard]] double gain() const { return gain_; }

 private:
  double of_contrast_ = 1;  // a stiff part in a soft one has motions that multigrid may miss, and that cost little
  double of_rate_ = 1;      // the condition number at which conjugate gradients would be as slow as they were
  double gain_ = 0;
};

}  // namespace tessera
