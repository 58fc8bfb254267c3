#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "solvers/base/reporter.hpp"
#include "solvers/direct/root_factor.hpp"
#include "solvers/linear/iteration_forecast.hpp"
#include "solvers/linear/solver_options.hpp"
#include "solvers/matrix/change.hpp"
#include "solvers/matrix/constrained_matrix.hpp"

namespace tessera {

class InitialGuess;
class PreconditionedKrylov;
class SurrogateMatrix;

/// What a solve must do. The default is that of a linear analysis: the options' tolerance, and a bound on the error.
struct Demand {
  /// For inexact Newton: it stops once the true residual has fallen by this factor, and estimates no error.
  std::optional<double> rtol;
  /// A matrix N, which may be unsymmetric. GMRES then solves with K + N, and is preconditioned for K. It is given on
  /// all ranks or on none.
  LocalProduct added;
};

struct SolveOutcome {
  SolveReport report;
  std::optional<Error> failure;  ///< why it did not converge; the same on all ranks
};

/// A method of the caller's, which gets a preconditioner. It throws if it fails, or gives up as the outlook says.
using Iteration = std::function<void(Operator& preconditioner, const Outlook& outlook)>;

/// What a solver has of Tessera's own factor.
struct HandedFactor {
  RootPlan plan;
  std::unique_ptr<RootFactor> factor;  ///< of the solver's own matrix, with its present values; or null
  SolveReport report;
};

/// Solves with an element system's matrix, for one load after another and through changes of the matrix. If a solver
/// fails, it tries the next. Everything is collective.
class LinearSolver {
 public:
  /// The system must outlive it. A body that `is_free` to move gets a preconditioner, but has no static solution.
  LinearSolver(ElementSystem& system, const SolverOptions& options, Reporter& reporter, bool is_free = false);
  LinearSolver(const LinearSolver&) = delete;
  LinearSolver& operator=(const LinearSolver&) = delete;
  ~LinearSolver();

  /// A change of pattern replaces it.
  [[nodiscard]] ConstrainedMatrix& matrix() { return *matrix_; }
  /// What multigrid is built on: the matrix, its symmetric part, or the same with wide links released.
  [[nodiscard]] const ConstrainedMatrix& definite_matrix();

  /// Follows a change of the system. The matrix does so at once, and the preconditioner when it is next needed.
  void refresh(Change change);

  /// Solves K u = load at the free entries of u, whose fixed entries hold their values and whose others are 0. Both
  /// hold the owned entries. Throws unless it converges.
  SolveReport solve(const Buffer<double>& load, Buffer<double>& u);
  /// Like solve(), but a failure to converge is a result, and leaves u as it was.
  SolveOutcome try_solve(const Buffer<double>& load, Buffer<double>& u, const Demand& demand);

  /// Throws if the matrix is singular. Such a matrix can meet a load that its null space does not feel, with any amount
  /// of that in the answer, but it cannot meet a random one. It looks only once at each matrix.
  void require_regular();

  /// Of K + added, as far as a factor's pivots or a short solve with a random load show. A matrix so nearly singular
  /// that no preconditioner can be made is unstable.
  Stability stability(const LocalProduct& added = {});

  /// Runs an iteration of the caller's with the preconditioner, and again with the next one if it does not converge.
  SolveReport iterate(const Iteration& iteration);

  /// If the solver would find modes with Tessera's own factor, it hands over what it has of that, and frees its
  /// preconditioner. One that `is_needed` is taken by `auto` whatever it costs. There is none with wide links.
  std::optional<HandedFactor> take_factor(bool is_needed);

  /// Whether its last solve was direct.
  [[nodiscard]] bool is_direct() const;
  [[nodiscard]] const SolverCounts& counts() const { return counts_; }

 private:
  void solve_as_demanded(const Buffer<double>& load, Buffer<double>& u, const Demand& demand);
  PreconditionedKrylov& krylov();

  ElementSystem* system_;
  SolverOptions options_;
  Reporter* reporter_;
  bool is_free_;
  bool is_regular_ = false;
  SolverCounts counts_;
  std::unique_ptr<ConstrainedMatrix> matrix_;
  std::unique_ptr<SurrogateMatrix> surrogate_;  // null if none is needed, or before the first look
  bool surrogate_is_current_ = false;
  std::unique_ptr<InitialGuess> initial_guess_;
  std::unique_ptr<PreconditionedKrylov> krylov_;
};

}  // namespace tessera
