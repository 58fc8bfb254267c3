// PETSc's KSP, driven until the true residual meets our own test of convergence.
#pragma once

#include <optional>
#include <string>

#include "solvers/base/reporter.hpp"
#include "solvers/linear/conditioning.hpp"
#include "solvers/linear/initial_guess.hpp"
#include "solvers/linear/iteration_forecast.hpp"
#include "solvers/matrix/constrained_matrix.hpp"
#include "solvers/petsc/petsc.hpp"

namespace tessera {

struct ConvergenceTarget {
  double rtol;                            ///< of the residual
  double error;                           ///< relative to u
  bool is_inexact = false;                ///< it is enough that the plain residual is within rtol
  InitialGuess* initial_guess = nullptr;  ///< gives the first guess, and learns the solution
  /// Set if the preconditioner is near enough the inverse to estimate the error. Otherwise the corrections show it.
  Conditioning* conditioning = nullptr;
  std::string advice;  ///< for the error, if the solver merely runs out of iterations
  bool give_up_on_stall = false;
  /// With a better preconditioner in reserve: it gives up after this many iterations, and at any failure of the method.
  std::optional<int> patience;
  Outlook outlook;
};

struct Convergence {
  int iterations = 0;
  double residual = 0;  ///< ‖b - A x‖ / ‖b‖, computed afresh
  double error = 0;     ///< an estimate, relative to u
  bool at_rounding_floor = false;
  double first_residual = 1;  ///< that of the initial guess
};

/// Collective. b = Tᵀ (load - K g), where g holds the fixed values.
Buffer<double> right_hand_side(ConstrainedMatrix& stiffness, const Buffer<double>& load, const Buffer<double>& g);

/// Collective. Solves K u = load at the free entries of u, whose fixed entries hold their values and whose others are
/// 0. Both hold the owned entries, and u changes only if it converges. Converged means that the residual is within
/// rtol, both as it is and with each row divided by its diagonal, and that the error is as small as demanded; or that
/// rounding lets them fall no further, and leaves a small error. Otherwise it throws.
Convergence solve_to_tolerance(KSP ksp, ConstrainedMatrix& stiffness, const Buffer<double>& load, Buffer<double>& u,
                               const ConvergenceTarget& target, Reporter& reporter);

}  // namespace tessera
