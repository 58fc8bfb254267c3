#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "solvers/linear/conjugate_gradients.hpp"
#include "solvers/linear/convergence_rate.hpp"
#include "solvers/linear/krylov.hpp"
#include "solvers/linear/linear_solver.hpp"
#include "solvers/linear/preconditioner.hpp"
#include "solvers/linear/solver_choice.hpp"

namespace tessera {

/// A Krylov method with its preconditioner, which it makes, refreshes and replaces as the solves need. After a change
/// of values it tries the cheapest refresh that may serve. When a solve fails it goes one step further: all levels, a
/// new set-up, then the fallbacks. So it fails only where a new solver would. Everything is collective.
class PreconditionedKrylov {
 public:
  struct Request {
    double rtol;
    double error, error_if_direct;  ///< relative to u
    bool is_inexact = false;        ///< the residual alone counts
    InitialGuess* initial_guess = nullptr;
  };

  /// Multigrid is built on `definite`. All must outlive it.
  PreconditionedKrylov(ConstrainedMatrix& matrix, const ConstrainedMatrix& definite, const SolverOptions& options,
                       Reporter& reporter, SolverCounts& counts);

  /// Both matrices will have been refreshed before the next call.
  void note_new_values();

  /// See LinearSolver. Both throw unless they converge.
  void solve(const Buffer<double>& load, Buffer<double>& u, const Request& request);
  void iterate(const Iteration& iteration);
  /// See LinearSolver.
  std::optional<HandedFactor> take_factor(bool is_needed);
  /// See LinearSolver. Throws if no preconditioner can be made.
  Stability stability();

  /// That of Tessera's own factor with these values, if a solve has failed at it.
  [[nodiscard]] const std::optional<Error>& zero_pivot() const { return zero_pivot_; }
  /// How the last call went, even if it failed.
  [[nodiscard]] const SolveReport& report() const { return report_; }

 private:
  /// Runs the work with one preconditioner after another.
  void persist(Freshness least, const std::function<void()>& work, bool is_for_modes = false);
  void begin_with_values();
  void update_preconditioner(Freshness least);
  /// A factor and PETSc's preconditioners take an unsymmetric matrix as it is, but not wide links.
  [[nodiscard]] const ConstrainedMatrix& assembled() const {
    return definite_->system().has_released ? *definite_ : *matrix_;
  }
  [[nodiscard]] std::unique_ptr<Preconditioner> make_preconditioner();
  [[nodiscard]] Outlook outlook();
  void drop_preconditioner();
  /// After a failure. Returns false if nothing is left to try.
  bool escalate(const Error& failure);
  KSP ksp();
  void converge(const Buffer<double>& load, Buffer<double>& u, const Request& request);
  /// Whether ConjugateGradients takes the request, and not a method of PETSc's.
  [[nodiscard]] bool is_for_own_method(const Request& request) const;
  void converge(ConjugateGradients& method, double rtol);
  void judge_rate(const Convergence& result);

  ConstrainedMatrix* matrix_;
  const ConstrainedMatrix* definite_;
  const SolverOptions* options_;
  Reporter* reporter_;
  SolverCounts* counts_;
  SolverChoice choice_;
  bool has_new_values_ = true;
  ConvergenceRate usual_rate_;
  Freshness freshness_ = Freshness::stale;  // of the preconditioner
  Freshness wanted_ = Freshness::stale;     // for the next solve, since the last was slow or failed
  SolveReport report_;
  OwnedMat shell_;
  std::unique_ptr<Preconditioner> preconditioner_;
  std::optional<Conditioning> conditioning_;  // for the present values
  std::optional<Error> zero_pivot_;
  OwnedKsp ksp_;
  bool ksp_is_for_definite_ = false;
};

}  // namespace tessera
