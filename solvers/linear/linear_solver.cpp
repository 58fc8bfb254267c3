#include "solvers/linear/linear_solver.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/linear/diagnosis.hpp"
#include "solvers/linear/preconditioned_krylov.hpp"
#include "solvers/matrix/surrogate_matrix.hpp"

namespace tessera {
namespace {

/// Adds a matrix to another for as long as it lives.
class AddedMatrixScope {
 public:
  AddedMatrixScope(ConstrainedMatrix& matrix, const LocalProduct& added) : matrix_(&matrix) { matrix.set_added(added); }
  AddedMatrixScope(const AddedMatrixScope&) = delete;
  AddedMatrixScope& operator=(const AddedMatrixScope&) = delete;
  ~AddedMatrixScope() { matrix_->set_added({}); }

 private:
  ConstrainedMatrix* matrix_;
};

}  // namespace

LinearSolver::LinearSolver(ElementSystem& system, const SolverOptions& options, Reporter& reporter, bool is_free)
    : system_(&system),
      options_(options),
      reporter_(&reporter),
      is_free_(is_free),
      matrix_(std::make_unique<ConstrainedMatrix>(system, options.form)) {}

LinearSolver::~LinearSolver() = default;

const ConstrainedMatrix& LinearSolver::definite_matrix() {
  if (!surrogate_is_current_) {
    if (surrogate_) {
      surrogate_->refresh();
    } else if (!krylov_) {
      surrogate_ = SurrogateMatrix::make_if_needed(*matrix_, is_free_);
    }
    surrogate_is_current_ = true;
  }
  return surrogate_ ? surrogate_->matrix() : *matrix_;
}

void LinearSolver::refresh(Change change) {
  if (change == Change::none) return;
  is_regular_ = surrogate_is_current_ = false;
  if (change == Change::pattern) {
    krylov_.reset();
    initial_guess_.reset();
    surrogate_.reset();
    matrix_.reset();
    system_->layout.comm().together([&] { system_->prepare_cells(); });  // their moduli may be new too
    matrix_ = std::make_unique<ConstrainedMatrix>(*system_, options_.form);
    return;
  }
  ++counts_.refreshes;
  options_.expects_refresh = true;
  system_->layout.comm().together([&] { system_->prepare_cells(); });
  matrix_->refresh();
  if (initial_guess_) initial_guess_->note_new_values();
  if (krylov_) krylov_->note_new_values();
}

PreconditionedKrylov& LinearSolver::krylov() {
  if (krylov_ && surrogate_is_current_) return *krylov_;
  const ConstrainedMatrix* definite = reporter_->timed(Phase::assemble, [&] { return &definite_matrix(); });
  if (!krylov_) krylov_ = std::make_unique<PreconditionedKrylov>(*matrix_, *definite, options_, *reporter_, counts_);
  return *krylov_;
}

SolveReport LinearSolver::solve(const Buffer<double>& load, Buffer<double>& u) {
  solve_as_demanded(load, u, {});
  return krylov_->report();
}

SolveOutcome LinearSolver::try_solve(const Buffer<double>& load, Buffer<double>& u, const Demand& demand) {
  std::optional<Error> failure;
  try {
    solve_as_demanded(load, u, demand);
  } catch (const Error& error) {
    if (error.status() != Status::no_solution) throw;
    failure = error;
  }
  return {krylov_ ? krylov_->report() : SolveReport(), failure};
}

void LinearSolver::solve_as_demanded(const Buffer<double>& load, Buffer<double>& u, const Demand& demand) {
  PreconditionedKrylov& method = krylov();
  // Errors in the softest modes are the largest by far, and strain the least.
  const double rtol = demand.rtol.value_or(options_.rtol), error = std::clamp(1e-4, rtol, 100 * rtol);
  const bool guesses = options_.guesses_start && !demand.rtol && !demand.added;
  if (guesses && !initial_guess_) initial_guess_ = std::make_unique<InitialGuess>(*matrix_);
  const AddedMatrixScope scope(*matrix_, demand.added);
  method.solve(load, u,
               {.rtol = rtol,
                .error = error,
                .error_if_direct = rtol,
                .is_inexact = demand.rtol.has_value(),
                .initial_guess = guesses ? initial_guess_.get() : nullptr});
}

void LinearSolver::require_regular() {
  if (is_regular_) return;
  const Buffer<double> load = random_load(*matrix_);
  Buffer<double> u = zeros<double>(system_->device, load.size());
  // The load's share in any one motion is about 1 / √n, and seldom under a thousandth of that.
  const double rtol = 1e-3 / std::sqrt(static_cast<double>(system_->total_size()));
  try {
    krylov().solve(load, u, {.rtol = rtol, .error = 0.01, .error_if_direct = 0.01});
    is_regular_ = !is_lost_in_rounding(*matrix_, u);
  } catch (const Error& error) {
    if (error.status() != Status::no_solution) throw;
  }
  if (is_regular_) return;
  if (const std::optional<Error>& zero_pivot = krylov().zero_pivot()) throw Error(*zero_pivot);
  throw Error(Status::no_solution,
              "the matrix is singular, or too nearly so for double precision: a part of the model can move, deform or "
              "change its level freely. Look for a part that nothing holds, or that only a hinge holds");
}

Stability LinearSolver::stability(const LocalProduct& added) {
  PreconditionedKrylov& method = krylov();
  const AddedMatrixScope scope(*matrix_, added);
  try {
    return method.stability();
  } catch (const Error& error) {
    if (error.status() != Status::no_solution) throw;
    return Stability::unstable;
  }
}

SolveReport LinearSolver::iterate(const Iteration& iteration) {
  krylov().iterate(iteration);
  return krylov_->report();
}

bool LinearSolver::is_direct() const { return krylov_ && krylov_->report().solver == SolverKind::direct; }

std::optional<HandedFactor> LinearSolver::take_factor(bool is_needed) {
  PreconditionedKrylov& method = krylov();
  if (system_->layout.comm().any(definite_matrix().system().released.size() > 0)) return std::nullopt;
  return method.take_factor(is_needed);
}

}  // namespace tessera
