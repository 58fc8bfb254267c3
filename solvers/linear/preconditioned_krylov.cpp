#include "solvers/linear/preconditioned_krylov.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "mesh/prepare/memory_budget.hpp"
#include "solvers/linear/diagnosis.hpp"
#include "solvers/linear/factor_preconditioner.hpp"
#include "solvers/linear/stability.hpp"
#include "solvers/petsc/option_text.hpp"
#include "solvers/petsc/shell.hpp"

namespace tessera {
namespace {

int iterations_so_far(KSP ksp) {
  PetscInt count = 0;
  check(KSPGetTotalIterations(ksp, &count));
  return static_cast<int>(count);
}

std::string advice_for(SolverKind kind) {
  if (kind == SolverKind::direct) {
    return "The model is singular, or nearly so: look for a part that nothing holds, or only a far softer one, or for "
           "a very slender part";
  }
  return "Try " + option_text("solver", "direct") +
         ", or a mesh with better-shaped cells, and look for a part that nothing holds";
}

Freshness next_after(Freshness freshness) {
  return freshness < Freshness::all_levels ? Freshness::all_levels : Freshness::as_new;
}

}  // namespace

PreconditionedKrylov::PreconditionedKrylov(ConstrainedMatrix& matrix, const ConstrainedMatrix& definite,
                                           const SolverOptions& options, Reporter& reporter, SolverCounts& counts)
    : matrix_(&matrix),
      definite_(&definite),
      options_(&options),
      reporter_(&reporter),
      counts_(&counts),
      choice_(assembled().system(), options, reporter),
      report_{.form = matrix.form()},
      shell_(make_shell_matrix(matrix)) {}

void PreconditionedKrylov::note_new_values() {
  has_new_values_ = true;
  freshness_ = Freshness::stale;
  conditioning_.reset();
  zero_pivot_.reset();
}

/// The bound on the error counts on coarse levels that hold the matrix's softest modes. Old ones might not.
void PreconditionedKrylov::solve(const Buffer<double>& load, Buffer<double>& u, const Request& request) {
  if (!is_for_own_method(request))
    return persist(request.is_inexact ? Freshness::finest_level : Freshness::all_levels,
                   [&] { converge(load, u, request); });
  std::optional<ConjugateGradients> method;
  persist(Freshness::finest_level, [&] {
    // What a failed attempt has left of an indefinite system may be far worse than nothing.
    if (!method || method->is_indefinite() || !std::isfinite(method->residual()))
      method.emplace(*matrix_, right_hand_side(*matrix_, load, u));
    converge(*method, request.rtol);
    method->add_solution(u);
  });
}

bool PreconditionedKrylov::is_for_own_method(const Request& request) const {
  return request.is_inexact && matrix_->system().has_tangents && !matrix_->has_added() &&
         choice_.kind() != SolverKind::petsc && petsc_option("-ksp_type").empty();
}

/// While all curvatures are positive, no iteration shrinks the residual's part in a mode of negative stiffness. So a
/// residual that falls far enough had no such part, which a random load is very unlikely to lack.
Stability PreconditionedKrylov::stability() {
  std::optional<ConjugateGradients> search;
  persist(Freshness::finest_level, [&] {
    if (report_.indefinite && !matrix_->has_added()) return;
    Buffer<double> load = random_load(*matrix_);
    for_each(load.device(), load.size(), CopyFree{load.data(), load.data(), matrix_->system().fixed.data()});
    ConjugateGradients& method = search.emplace(*matrix_, load);
    // In the preconditioner's norm, the load's share in a mode that spans a few cells is over 1 / √n.
    const double rtol = std::min(1e-3, 1 / std::sqrt(static_cast<double>(matrix_->system().total_size())));
    method.seek_negative_curvature(*preconditioner_, rtol, std::min(choice_.most_iterations(), 300));
    report_.iterations = method.iterations();
    report_.indefinite = method.is_indefinite() || preconditioner_->is_indefinite();
  });
  if (!report_.indefinite) return Stability::definite;
  if (!search || !matrix_->has_added()) return Stability::unstable;
  const TangentInverse inverse = [&](const Buffer<double>& load) {
    Buffer<double> u = zeros<double>(load.device(), load.size());
    solve(load, u, {.rtol = 1e-5, .error = 1, .error_if_direct = 1, .is_inexact = true});
    return u;
  };
  if (search->is_indefinite() && is_conservative_along(*matrix_, inverse, search->direction()))
    return Stability::unstable;
  return has_stable_modes(*matrix_, inverse, search->direction()) ? Stability::by_skew_part : Stability::unstable;
}

void PreconditionedKrylov::iterate(const Iteration& iteration) {
  const auto work = [&] {
    iteration(*preconditioner_, outlook());
    report_.at_rounding_floor = false;
  };
  persist(Freshness::all_levels, work, true);
}

std::optional<HandedFactor> PreconditionedKrylov::take_factor(bool is_needed) {
  return reporter_->timed(Phase::setup, [&]() -> std::optional<HandedFactor> {
    const bool is_current = !has_new_values_ && freshness_ == Freshness::as_new;
    if (has_new_values_) begin_with_values();
    choice_.begin_solve(!preconditioner_, true);
    if (is_needed && choice_.kind() == SolverKind::multigrid && !choice_.take_factor_if_it_fits()) return std::nullopt;
    if (!choice_.factors_itself()) return std::nullopt;
    HandedFactor handed{choice_.prospect().plan(),
                        is_current && preconditioner_ ? preconditioner_->take_factor() : nullptr};
    choice_.prospect().drop_matrix();
    drop_preconditioner();
    handed.report = {.form = report_.form,
                     .solver = SolverKind::direct,
                     .fallback = choice_.has_fallen_back(),
                     .reused_setup = handed.factor != nullptr};
    return handed;
  });
}

void PreconditionedKrylov::persist(Freshness least, const std::function<void()>& work, bool is_for_modes) {
  const int setups = counts_->setups;
  report_.iterations = 0;
  reporter_->timed(Phase::setup, [&] {
    if (has_new_values_) begin_with_values();
    choice_.begin_solve(!preconditioner_, is_for_modes);
  });
  while (true) {
    try {
      if (choice_.kind() != report_.solver) drop_preconditioner();
      least = std::max(least, std::exchange(wanted_, Freshness::stale));
      if (!preconditioner_ || freshness_ < least) reporter_->timed(Phase::setup, [&] { update_preconditioner(least); });
      report_.reused_setup = counts_->setups == setups;
      reporter_->timed(Phase::solve, work);
      return choice_.note_success(report_.iterations);
    } catch (const Error& error) {
      // A failure to converge is found by reductions, so every rank is here.
      if (error.status() != Status::no_solution) throw;
      if (escalate(error)) continue;
      if (choice_.kind() == SolverKind::direct) drop_preconditioner();  // PETSc remembers a failure in its inner solver
      if (zero_pivot_) throw Error(*zero_pivot_);
      throw;
    }
  }
}

Outlook PreconditionedKrylov::outlook() {
  if (choice_.kind() != SolverKind::multigrid || options_->solver != SolverKind::automatic) return {};
  return [this](double done, double left) { return choice_.should_change_over(done, left); };
}

void PreconditionedKrylov::begin_with_values() {
  const auto chosen = [&] { return std::pair(choice_.kind(), choice_.least_precision()); };
  const auto before = chosen();
  try {
    choice_.begin(*matrix_);
  } catch (const Error&) {
    report_.indefinite = true;
    drop_preconditioner();
    throw;
  }
  if (chosen() != before) drop_preconditioner();
  report_.indefinite = choice_.has_negative_diagonal();
  has_new_values_ = false;
}

void PreconditionedKrylov::update_preconditioner(Freshness least) {
  conditioning_.reset();
  report_.solver = choice_.kind();
  report_.fallback = choice_.has_fallen_back();
  std::optional<Freshness> reached;
  try {
    if (preconditioner_) reached = preconditioner_->refresh(least);
  } catch (const Error& error) {
    drop_preconditioner();
    // A new factor would meet the same pivots.
    if (error.status() != Status::no_solution || choice_.factors_itself()) throw;
  }
  if (reached) {
    freshness_ = *reached;
    counts_->coarse_renewals += freshness_ >= Freshness::all_levels ? 1 : 0;
  } else {
    drop_preconditioner();
    freshness_ = Freshness::as_new;
    report_.precision = Precision::full;  // a failure of the set-up is one in double
    preconditioner_ = make_preconditioner();
    ++counts_->setups;
  }
  report_.levels = preconditioner_->levels();
  report_.precision = preconditioner_->precision();
  report_.indefinite = report_.indefinite || preconditioner_->is_indefinite();
}

std::unique_ptr<Preconditioner> PreconditionedKrylov::make_preconditioner() {
  if (choice_.kind() == SolverKind::petsc) return make_petsc_preconditioner(assembled(), shell_);
  const bool is_relaxed = definite_->system().has_released;
  std::unique_ptr<Preconditioner> inverse;
  if (choice_.factors_itself()) {
    try {
      inverse = std::make_unique<FactorPreconditioner>(assembled(), choice_.prospect(), is_relaxed ? nullptr : matrix_);
      const FactorSize& size = choice_.prospect().plan().size;
      if (size.bytes >= 1e7)
        reporter_->note(fmt::format("factor: {:.2g} entries, in {}", size.entries, gigabytes_text(size.bytes)));
    } catch (const Error& error) {
      if (error.status() != Status::out_of_resource || !choice_.fall_back_on_less_memory()) throw;
      report_.solver = choice_.kind();
    }
  }
  if (!inverse) {
    choice_.prospect().drop_matrix();
    const MultigridOptions multigrid{options_->coarse_size, is_relaxed ? Precision::full : choice_.least_precision(),
                                     options_->expects_refresh};
    inverse = choice_.kind() == SolverKind::direct ? make_petsc_factor(assembled(), shell_)
                                                   : make_multigrid_preconditioner(*definite_, multigrid, *reporter_);
  }
  if (is_relaxed) return make_projected_preconditioner(std::move(inverse), definite_->system());
  return inverse;
}

void PreconditionedKrylov::drop_preconditioner() {
  ksp_ = {};
  preconditioner_.reset();
}

bool PreconditionedKrylov::escalate(const Error& failure) {
  if (choice_.kind() != report_.solver) return true;  // it gave up in order to change over
  if (choice_.kind() == SolverKind::direct) {
    const bool has_factor = preconditioner_ != nullptr;
    if (has_factor && !zero_pivot_) zero_pivot_ = preconditioner_->zero_pivot();
    if ((has_factor && !report_.indefinite) || !choice_.fall_back_on_pivoting()) return false;
    if (!has_factor) zero_pivot_ = failure;
  } else if (freshness_ < Freshness::as_new) {
    wanted_ = next_after(freshness_);
    return true;
  } else if (!choice_.fall_back(report_.precision)) {
    return false;
  }
  drop_preconditioner();
  return true;
}

KSP PreconditionedKrylov::ksp() {
  const ElementSystem& system = matrix_->system();
  // PETSc's conjugate gradients stop at an indefinite matrix, which a factor can take, and multigrid of a tangent.
  const bool is_definite = system.is_symmetric && !matrix_->has_added() &&
                           !(system.has_tangents && report_.indefinite) &&
                           !(system.may_be_indefinite() && choice_.kind() == SolverKind::direct);
  if (ksp_ != nullptr && is_definite == ksp_is_for_definite_) return ksp_;
  ksp_ = {};
  OwnedKsp made;
  check(KSPCreate(system.layout.comm().get(), made.put()));
  if (PC pc = preconditioner_->native(); pc != nullptr) {
    check(KSPSetPC(made, pc));
  } else {
    check(KSPGetPC(made, &pc));
    check(KSPSetOperators(made, shell_, shell_));
    set_shell_preconditioner(pc, system.device, *preconditioner_, preconditioner_->name());
  }
  if (!petsc_prefix().empty()) check(KSPSetOptionsPrefix(made, petsc_prefix().c_str()));
  check(KSPSetType(made, is_definite ? KSPCG : KSPFGMRES));
  // Restarts forget the few modes of negative stiffness. Vectors are allocated only as they are needed.
  if (system.has_tangents) check(KSPGMRESSetRestart(made, 100));
  const std::string method = petsc_option("-ksp_type");
  if (method.empty() || method == KSPCG) check(KSPSetNormType(made, KSP_NORM_UNPRECONDITIONED));
  // The residual of conjugate gradients may rise far before it falls, so growth alone is no divergence.
  check(KSPSetTolerances(made, options_->rtol, 0, 1e12, choice_.most_iterations()));
  check(KSPSetSkipPCSetFromOptions(made, PETSC_TRUE));
  check(KSPSetFromOptions(made), Status::bad_input);
  ksp_ = std::move(made);
  ksp_is_for_definite_ = is_definite;
  return ksp_;
}

// NOLINTNEXTLINE(misc-no-recursion): once, by another method
void PreconditionedKrylov::converge(const Buffer<double>& load, Buffer<double>& u, const Request& request) {
  const bool is_direct = choice_.kind() == SolverKind::direct, is_new = freshness_ == Freshness::as_new;
  if (choice_.kind() == SolverKind::multigrid && !request.is_inexact && !conditioning_) conditioning_.emplace(*matrix_);
  // A second round shows a factor's error best. In a long run of solves, the first few speak for the rest.
  if (is_direct && request.initial_guess != nullptr && !conditioning_) conditioning_.emplace();
  const ConvergenceTarget target{.rtol = request.rtol,
                                 .error = is_direct ? request.error_if_direct : request.error,
                                 .is_inexact = request.is_inexact,
                                 .initial_guess = is_direct ? nullptr : request.initial_guess,
                                 .conditioning = conditioning_ && !matrix_->has_added() ? &*conditioning_ : nullptr,
                                 .advice = advice_for(choice_.kind()),
                                 .give_up_on_stall = !is_new || choice_.may_fall_back(report_.precision),
                                 .patience = is_new ? std::nullopt : std::optional(usual_rate_.patience(request.rtol)),
                                 .outlook = outlook()};

  KSP method = ksp();
  const int iterations_before = iterations_so_far(method);
  const Traffic before = traffic_so_far();
  Convergence result;
  try {
    result = solve_to_tolerance(method, *matrix_, load, u, target, *reporter_);
  } catch (const Error&) {
    report_.iterations += iterations_so_far(method) - iterations_before;
    KSPConvergedReason reason{};
    check(KSPGetConvergedReason(method, &reason));
    const bool is_news = reason == KSP_DIVERGED_INDEFINITE_MAT && matrix_->system().has_tangents && !report_.indefinite;
    if (!is_news) throw;
    report_.indefinite = true;
    choice_.note_indefinite();
    return converge(load, u, request);
  }
  const auto per_iteration = [&](Count amount) {
    return static_cast<double>(matrix_->system().layout.comm().max(amount)) / std::max(result.iterations, 1);
  };
  report_.halo_bytes = per_iteration(traffic_so_far().bytes - before.bytes);
  report_.halo_messages = per_iteration(traffic_so_far().messages - before.messages);
  report_.iterations += result.iterations;
  report_.residual = result.residual;
  report_.error = result.error;
  report_.at_rounding_floor = result.at_rounding_floor;
  judge_rate(result);
}

void PreconditionedKrylov::converge(ConjugateGradients& method, double rtol) {
  const int most = choice_.most_iterations(), iterations_before = method.iterations();
  const double residual_before = method.residual();
  const bool has_converged =
      method.solve(*preconditioner_, rtol,
                   freshness_ == Freshness::as_new ? most : std::min(most, usual_rate_.patience(rtol)), outlook());
  const int iterations = method.iterations() - iterations_before;
  report_.iterations += iterations;
  report_.residual = method.residual();
  report_.error = 0;
  report_.at_rounding_floor = false;
  report_.indefinite = report_.indefinite || method.is_indefinite();
  if (method.is_indefinite()) choice_.note_indefinite();
  if (!has_converged) {
    throw Error(Status::no_solution,
                fmt::format("the solve did not converge: after {} iterations the residual is {:.1e}. {}",
                            report_.iterations, method.residual(), advice_for(choice_.kind())));
  }
  judge_rate({.iterations = iterations, .residual = method.residual(), .first_residual = residual_before});
}

void PreconditionedKrylov::judge_rate(const Convergence& result) {
  if (result.iterations == 0) return;
  const double reduction = result.residual / result.first_residual;
  if (freshness_ == Freshness::as_new) {
    usual_rate_.learn(result.iterations, reduction);
  } else if (usual_rate_.is_slow(result.iterations, reduction)) {
    wanted_ = next_after(freshness_);
  }
}

}  // namespace tessera
