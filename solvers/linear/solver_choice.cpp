#include "solvers/linear/solver_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/petsc/direct.hpp"
#include "solvers/petsc/option_text.hpp"
#include "solvers/petsc/petsc.hpp"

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
  throw Error(Status::bad_input, fmt::format("-{}pc_type {} would replace {}; use {} with it", petsc_prefix(), pc_type,
                                             option_text("solver", solver_kind_names[static_cast<int>(asked)]),
                                             option_text("solver", "petsc")));
}

bool any_negative_diagonal(const ConstrainedMatrix& stiffness) {
  const ElementSystem& system = stiffness.system();
  const OutlierTerm term{stiffness.diagonal().data(), system.fixed.data(), 0, std::numeric_limits<double>::infinity()};
  return system.layout.comm().any(sum_over(system.device, system.owned_size(), term) > 0);
}

/// The cycles of a solve on a bulky part, and those of LOBPCG for each of its vectors.
constexpr double usual_cycles = 15, usual_cycles_of_mode = 10;

/// A trial of multigrid is lost if it proves slow. So before one, a factor may cost more by this share of the first
/// solve and of the modes.
constexpr double caution = 0.25;

}  // namespace

SolverChoice::SolverChoice(const ElementSystem& factored, const SolverOptions& options, Reporter& reporter)
    : system_(&factored),
      options_(&options),
      reporter_(&reporter),
      costs_(factored),
      prospect_(factored, costs_, options.workload.modes),
      first_kind_(choose_solver(options, factored.total_size())),
      kind_(first_kind_),
      is_automatic_(options.solver == SolverKind::automatic),
      leaves_factor_to_petsc_(!factored.is_symmetric || has_petsc_options("-pc_") || has_petsc_options("-mat_")) {
  if (leaves_factor_to_petsc_) prospect_.rule_out_before(FactorPlace::hosts);
}

void SolverChoice::begin(const ConstrainedMatrix& matrix) {
  ++matrices_;
  prospect_.drop_matrix();
  const bool was_useful = std::exchange(has_succeeded_, false) && is_on_fallback();
  useful_fallbacks_ += was_useful ? 1 : 0;
  if (useful_fallbacks_ < 2) {
    kind_ = first_kind_;
    least_ = Precision::single;
  }
  needs_pivoting_ = needs_pivoting_ && !system_->has_tangents;
  has_negative_diagonal_ = any_negative_diagonal(matrix);
  is_forced_direct_ = has_negative_diagonal_ && kind_ == SolverKind::multigrid;
  is_known_indefinite_ = has_negative_diagonal_ && matrix.system().has_tangents;
  if (!is_forced_direct_ || (is_known_indefinite_ ? is_quick_to_factor() : can_factor())) return;
  throw Error(Status::no_solution,
              "the matrix has a negative diagonal entry, so it is indefinite or has the wrong sign. Multigrid needs a "
              "positive definite one; " +
                  option_text("solver", "direct") + " takes any");
}

void SolverChoice::begin_solve(bool needs_setup, bool is_for_modes) {
  is_in_modes_ = is_for_modes;
  const double each = cycles_each(solves_ > 0 ? recent_cycles_ : usual_cycles);
  const double now = solves_ > 0 ? recent_cycles_ : usual_cycles;
  change_over_if_cheaper({.setup = needs_setup, .cycles = is_for_modes ? 0 : now, .cycles_each = each},
                         solves_ > 0 ? fmt::format("multigrid takes {:.0f} iterations a solve", now) : "");
}

bool SolverChoice::should_change_over(double done, double left) {
  // One slow solve among many says little about the later ones.
  const double each = cycles_each(solves_ > 0 ? (3 * recent_cycles_ + done) / 4 : done + left);
  return change_over_if_cheaper({.cycles = left, .cycles_each = each, .all_modes = !is_in_modes_},
                                fmt::format("after {:.0f} cycles, multigrid seems to need {:.0f} more", done, left));
}

// First guesses improve over the first dozen solves. A change-over is for good, so it waits for them.
double SolverChoice::cycles_each(double recent) const {
  const double share = options_->workload.later_share;
  return recent * (share + (1 - share) * std::min(solves_ / (options_->workload.is_inexact ? 2 : 12), 1.0));
}

bool SolverChoice::change_over_if_cheaper(const Remainder& left, const std::string& finding) {
  if (!is_automatic_ || kind() != SolverKind::multigrid) return false;
  // A job that has outlasted its forecast is likely to go on for half as long again.
  const Workload& work = options_->workload;
  const double later_solves = is_in_modes_ ? 0 : std::max(work.solves - solves_ - 1, solves_ / 2);
  const double later_matrices = std::max(work.matrices - matrices_, (matrices_ - 1) / 2);
  const double vectors = work.modes > 0 ? work.modes + std::max(4.0, work.modes / 4) : 0;
  // LOBPCG's dense work on each vector grows with their number.
  const double mode_cycle = costs_.iteration() + (1 + vectors / 6) * costs_.product();
  const double mode_cycles = vectors * usual_cycles_of_mode * std::max(left.cycles_each / usual_cycles, 1.0);
  const double in_hand = (left.setup ? costs_.multigrid_setup() : 0) +
                         left.cycles * (is_in_modes_ ? mode_cycle : costs_.iteration()) +
                         (left.all_modes ? mode_cycles * mode_cycle : 0);
  const double of_multigrid =
      in_hand + later_matrices * costs_.multigrid_refresh() + later_solves * left.cycles_each * costs_.iteration();
  const double passes = is_in_modes_ ? 0 : 2 + (work.is_inexact || options_->guesses_start ? 1 : 2) * later_solves;
  const double blocks = vectors > 0 ? 7 + work.modes / 2 : 0;
  const std::optional<double> of_factor =
      prospect_.time_if_under(of_multigrid + (finding.empty() ? caution * in_hand : 0),
                              {.factorisations = 1 + later_matrices + (vectors > 0 ? 1 : 0),
                               .substitutions = passes + 1.5 * blocks,
                               .products = 3 * passes + 8 * blocks * (3 + vectors / 10)});
  if (!of_factor) return false;
  has_changed_over_ = !finding.empty();
  first_kind_ = kind_ = SolverKind::direct;
  least_ = Precision::single;
  reporter_->note(fmt::format("auto: {}the direct solver, which should take {:.0f}% of multigrid's time",
                              finding.empty() ? "" : finding + ". Changing over to ",
                              std::ceil(100 * *of_factor / of_multigrid)));
  return true;
}

void SolverChoice::note_success(double cycles) {
  has_succeeded_ = true;
  if (is_in_modes_) return;
  recent_cycles_ = solves_ > 0 ? (3 * recent_cycles_ + cycles) / 4 : cycles;
  ++solves_;
}

int SolverChoice::most_iterations() const {
  if (kind() == SolverKind::direct) return 100;
  return kind() == SolverKind::multigrid ? 2000 : 10'000;
}

bool SolverChoice::factors_itself() {
  if (kind() != SolverKind::direct || leaves_factor_to_petsc_ || needs_pivoting_) return false;
  if (prospect_.place() == FactorPlace::nowhere)
    throw too_large_to_factor(prospect_.whole_size(), system_->layout.comm());
  return prospect_.place() == FactorPlace::root;
}

bool SolverChoice::take_factor_if_it_fits() {
  if (can_factor()) kind_ = SolverKind::direct;
  return kind_ == SolverKind::direct;
}

bool SolverChoice::is_quick_to_factor() {
  return is_automatic_ && prospect_.time_if_under(costs_.multigrid_setup() + 1000 * costs_.iteration(), {});
}

bool SolverChoice::can_factor() {
  return is_automatic_ && prospect_.time_if_under(std::numeric_limits<double>::infinity(), {});
}

bool SolverChoice::may_fall_back(Precision used) const {
  return kind() == SolverKind::multigrid && (is_automatic_ || (used == Precision::single && !is_known_indefinite_));
}

bool SolverChoice::fall_back(Precision used) {
  if (kind() != SolverKind::multigrid) return false;
  const bool is_quick = is_quick_to_factor();
  if (!is_quick && is_known_indefinite_) return false;
  if (!is_quick && used == Precision::single) {
    reporter_->note("multigrid stalled in single precision: falling back to double");
    least_ = Precision::full;
  } else if (is_quick || can_factor()) {
    reporter_->note("multigrid stalled: falling back to the direct solver");
    kind_ = SolverKind::direct;
  } else {
    return false;
  }
  has_succeeded_ = false;
  return true;
}

bool SolverChoice::fall_back_on_pivoting() {
  // For a large tangent, a shorter increment costs less.
  constexpr double most_operations_of_tangent = 1e10;
  if (!have_mumps || !system_->may_be_indefinite() || !factors_itself()) return false;
  if (system_->has_tangents && prospect_.plan().size.operations > most_operations_of_tangent) return false;
  needs_pivoting_ = true;
  return true;
}

bool SolverChoice::fall_back_on_less_memory() {
  const bool has_multigrid = is_automatic_ && !is_forced_direct_ && !is_on_fallback();
  if (!has_multigrid && !have_mumps) return false;
  reporter_->note(fmt::format("the factor does not fit: falling back to {}", has_multigrid ? "multigrid" : "MUMPS"));
  prospect_.rule_out_before(has_multigrid ? FactorPlace::nowhere : FactorPlace::hosts);
  if (has_multigrid) first_kind_ = kind_ = SolverKind::multigrid;
  return true;
}

}  // namespace tessera
