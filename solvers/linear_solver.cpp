#include "solvers/linear_solver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "solvers/krylov.hpp"
#include "solvers/memory_estimate.hpp"
#include "solvers/petsc/direct.hpp"
#include "solvers/petsc/host_matrix.hpp"
#include "solvers/petsc/shell.hpp"

namespace tessera {
namespace {

/// Keeps the summary honest: a -pc_type that replaces our solver makes the solver "petsc".
SolverKind choose_solver(const SolverOptions& options, Global unknowns) {
  const SolverKind asked = options.solver;
  const std::string pc_type = petsc_option("-pc_type");
  if (asked == SolverKind::automatic) {
    if (!pc_type.empty()) return SolverKind::petsc;
    return unknowns <= options.coarse_size ? SolverKind::direct : SolverKind::multigrid;
  }
  const bool factors = pc_type == PCLU || pc_type == PCCHOLESKY;
  if (pc_type.empty() || asked == SolverKind::petsc || (asked == SolverKind::direct && factors)) return asked;
  throw Error(Status::bad_input, fmt::format("-pc_type {} would replace --solver {}; use --solver petsc with it",
                                             pc_type, solver_kind_names[static_cast<int>(asked)]));
}

/// A KSP with its preconditioner set up.
class Solver {
 public:
  Solver(Stiffness& stiffness, SolverKind kind, Precision least, const SolverOptions& options, Reporter& reporter)
      : shell_(make_shell_matrix(stiffness)) {
    const ElementSystem& system = stiffness.system();
    PC pc = nullptr;
    check(KSPCreate(system.layout.comm().get(), ksp_.put()));
    check(KSPGetPC(ksp_, &pc));
    const std::string method = petsc_option("-ksp_type");
    check(KSPSetType(ksp_, KSPCG));
    if (method.empty() || method == KSPCG) check(KSPSetNormType(ksp_, KSP_NORM_UNPRECONDITIONED));
    // The residual of conjugate gradients may rise far before it falls, so growth alone is no divergence.
    check(KSPSetTolerances(ksp_, options.rtol, 0, 1e12, most_iterations(kind)));

    if (kind == SolverKind::multigrid) {
      multigrid_ = make_multigrid(stiffness, options.coarse_size, least);
      set_shell_preconditioner(pc, system.device, *multigrid_, "Tessera multigrid");
      reporter.note(fmt::format("multigrid: levels of {} unknowns", fmt::join(multigrid_->sizes(), ", ")));
      check(KSPSetOperators(ksp_, shell_, shell_));
    } else {
      const std::string pc_type = petsc_option("-pc_type");
      if (pc_type != PCJACOBI && pc_type != PCNONE) assembled_ = to_petsc(stiffness);
      check(KSPSetOperators(ksp_, shell_, assembled_ != nullptr ? assembled_ : shell_));
      if (kind == SolverKind::direct) use_cholesky(pc);
    }
    check(KSPSetFromOptions(ksp_), Status::bad_input);
    set_up(pc);
  }

  [[nodiscard]] KSP ksp() const { return ksp_; }
  [[nodiscard]] int levels() const { return multigrid_ ? static_cast<int>(multigrid_->sizes().size()) : 1; }

  [[nodiscard]] Precision precision() const { return multigrid_ ? multigrid_->precision() : Precision::full; }
  [[nodiscard]] int iterations() const {
    PetscInt count = 0;
    check(KSPGetTotalIterations(ksp_, &count));
    return static_cast<int>(count);
  }

 private:
  static PetscInt most_iterations(SolverKind kind) {
    if (kind == SolverKind::direct) return 100;
    return kind == SolverKind::multigrid ? 2000 : 10'000;
  }

  std::unique_ptr<Multigrid> multigrid_;
  OwnedMat shell_, assembled_;
  OwnedKsp ksp_;
};

/// Tries one solver after another.
class Attempts {
 public:
  Attempts(Stiffness& stiffness, const SolverOptions& options, Reporter& reporter)
      : stiffness_(&stiffness),
        options_(options),
        reporter_(&reporter),
        report_{.form = stiffness.form(), .solver = choose_solver(options, stiffness.system().total_size())},
        may_factor_(options.solver == SolverKind::automatic && report_.solver == SolverKind::multigrid &&
                    factorisation_fits(stiffness.system())) {}

  SolveReport run(const Buffer<double>& load, Buffer<double>& u) {
    for (Precision least = Precision::single;; least = Precision::full) {
      std::optional<Solver> solver;
      try {
        reporter_->timed(Phase::setup,
                         [&] { solver.emplace(*stiffness_, report_.solver, least, options_, *reporter_); });
        report_.precision = solver->precision();
        reporter_->timed(Phase::solve, [&] { solve(*solver, load, u); });
        return report_;
      } catch (const Error& error) {
        // A failure to converge is found by reductions, so every rank is here.
        if (!solver) report_.precision = Precision::full;  // the set-up is in double anyway
        if (error.status() != Status::no_solution || !has_fallback()) throw;
        if (solver) report_.iterations += solver->iterations();
      }
      report_.fallback = true;
      if (report_.precision == Precision::single) {
        reporter_->note("multigrid stalled in single precision: falling back to double");
      } else {
        reporter_->note("multigrid stalled: falling back to the direct solver");
        report_.solver = SolverKind::direct;
      }
    }
  }

 private:
  [[nodiscard]] bool has_fallback() const {
    return report_.solver == SolverKind::multigrid && (report_.precision == Precision::single || may_factor_);
  }

  void solve(const Solver& solver, const Buffer<double>& load, Buffer<double>& u) {
    const char* advice =
        report_.solver == SolverKind::direct
            ? "The model is nearly singular: look for a very slender part, or one that only a far softer one holds"
            : "Try --solver direct, or a mesh with better-shaped cells";
    const Traffic before = traffic_so_far();
    const Convergence result =
        solve_to_tolerance(solver.ksp(), *stiffness_, load, u, {options_.rtol, advice, has_fallback()}, *reporter_);
    const auto per_iteration = [&](Count amount) {
      return static_cast<double>(stiffness_->system().layout.comm().max(amount)) / std::max(result.iterations, 1);
    };
    report_.halo_bytes = per_iteration(traffic_so_far().bytes - before.bytes);
    report_.halo_messages = per_iteration(traffic_so_far().messages - before.messages);
    report_.levels = solver.levels();
    report_.iterations += result.iterations;
    report_.residual = result.residual;
    report_.at_rounding_floor = result.at_rounding_floor;
  }

  Stiffness* stiffness_;
  SolverOptions options_;
  Reporter* reporter_;
  SolveReport report_;
  bool may_factor_;
};

}  // namespace

SolveReport solve_linear_system(Stiffness& stiffness, const Buffer<double>& load, Buffer<double>& u,
                                const SolverOptions& options, Reporter& reporter) {
  return Attempts(stiffness, options, reporter).run(load, u);
}

}  // namespace tessera
