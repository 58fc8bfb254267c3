#include "solvers/linear/krylov.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/linear/early_stop.hpp"
#include "solvers/petsc/device_vec.hpp"
#include "solvers/petsc/option_text.hpp"

namespace tessera {
namespace {

constexpr int most_rounds = 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// At the rounding floor the last correction is pure noise, so its size is the error of u.
constexpr double most_noise = 1e-4;

/// Fixed values and ambient temperatures can make b far larger than any force or heat flow in the body, as when 293 K
/// stands against 294 K. So the residual is also brought within this many tolerances of those, if rounding allows.
constexpr double force_slack = 100;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

struct Monitor {
  Reporter* reporter;
  double rtol;
  int iterations_before = 0;
  double ratio_before = 1, first_norm = 0;
};

PetscErrorCode report_progress(KSP /*ksp*/, PetscInt iteration, double norm, void* context) {
  return callback([&] {
    auto& monitor = *static_cast<Monitor*>(context);
    if (iteration == 0) monitor.first_norm = norm;
    const double ratio = monitor.ratio_before * norm / monitor.first_norm;
    if (!(ratio > 0)) return;
    monitor.reporter->progress(
        std::clamp(std::log(ratio) / std::log(monitor.rtol), 0.0, 1.0),
        fmt::format("iteration {}, residual {:.1e}", monitor.iterations_before + iteration, ratio));
  });
}

/// Lends the KSP a monitor, and leaves it as it was, ready for another solve.
class SolveScope {
 public:
  SolveScope(KSP ksp, Monitor& monitor) : ksp_(ksp) {
    check(KSPGetTolerances(ksp, &relative_, &absolute_, &divergence_, &most_iterations_));
    check(KSPMonitorSet(ksp, report_progress, &monitor, nullptr));
  }
  SolveScope(const SolveScope&) = delete;
  SolveScope& operator=(const SolveScope&) = delete;
  ~SolveScope() {
    static_cast<void>(KSPMonitorCancel(ksp_));
    static_cast<void>(KSPSetTolerances(ksp_, relative_, absolute_, divergence_, most_iterations_));
  }

 private:
  KSP ksp_;
  double relative_ = 0, absolute_ = 0, divergence_ = 0;
  PetscInt most_iterations_ = 0;
};

/// The state after a round.
struct Measures {
  double residual = 1;          // ‖r‖ / ‖b‖
  double worst = 1;             // the larger of that and ‖D⁻¹r‖ / ‖D⁻¹b‖
  double wanted = 1;            // the larger of that and ‖r‖ over the slack times the cells' forces
  double forces = 0;            // the cells' nodal forces, over ‖b‖
  double change = 0;            // the last correction, over ‖u‖
  double roundings = infinity;  // ‖D⁻¹r‖ / ε ‖u‖
  double size = 0;              // ‖u‖

  [[nodiscard]] bool at_floor() const { return roundings <= 100; }
  /// The error that the target allows. An offset makes ‖u‖ as much too large as it makes ‖b‖.
  [[nodiscard]] double allowed(const ConvergenceTarget& target) const {
    return std::max(target.error * std::min(1.0, force_slack * forces), 100 * epsilon);
  }
};

/// Iterative refinement: each round solves for a correction from the true residual.
class Refinement {
 public:
  /// It works on `scale` times the load and the fixed values.
  Refinement(KSP ksp, ConstrainedMatrix& stiffness, const Buffer<double>& load, const Buffer<double>& u, double scale)
      : ksp_(ksp),
        stiffness_(&stiffness),
        device_(stiffness.system().device),
        comm_(stiffness.system().layout.comm()),
        scale_(scale),
        load_(load.data()),
        u_(converted<double>(u, scale)),
        work_(device_, u_.size()),
        residual_(make_device_vec(device_, comm_, u_.size(), stiffness.system().width)) {
    check(VecDuplicate(residual_, correction_.put()));
    update_residual();
    b_norm_ = norm_of(DeviceArray(device_, residual_).data());
    scaled_b_norm_ = scaled_residual_norm();
  }

  Convergence run(const ConvergenceTarget& target, Monitor& monitor) {
    double tolerance = 0, absolute = 0, divergence = 0;
    PetscInt most_iterations = 0;
    check(KSPGetTolerances(ksp_, &tolerance, &absolute, &divergence, &most_iterations));
    if (petsc_option("-ksp_rtol").empty()) tolerance = target.rtol;
    most_iterations = std::min<PetscInt>(most_iterations, target.patience.value_or(most_iterations));
    if (target.initial_guess != nullptr && !target.initial_guess->is_empty()) {
      const Measures guessed = start_from(*target.initial_guess);
      first_residual_ = guessed.residual;
      const double error = guessed.wanted <= target.rtol ? error_of(guessed, target) : infinity;
      if (error <= guessed.allowed(target)) return {0, guessed.residual, error, false};
      tolerance = std::clamp(0.5 * tolerance / guessed.wanted, 1e-14, 0.1);
    }
    for (PetscInt limit = most_iterations;;) {
      check(KSPSetTolerances(ksp_, tolerance, absolute, divergence, limit - iterations_));
      rounds_.push_back(correct(tolerance, target));
      const Measures& now = rounds_.back();
      // At the floor, a method that watches the true residual ends by stalling.
      const bool has_failed = reason_ < 0 && (!now.at_floor() || iterations_ >= limit);
      if (target.is_inexact && now.residual <= target.rtol) return {iterations_, now.residual};
      if (has_failed && target.patience) throw not_converged(now, target, false);
      const bool last =
          has_failed || std::ssize(rounds_) == most_rounds || (iterations_ >= limit && now.wanted > target.rtol);
      const bool is_met = meets_residual(target.rtol, last);
      if (is_met) limit = iterations_ + most_iterations;  // the error may take as long again as the residual
      const double error = is_met ? error_of(now, target) : infinity;
      if (error <= now.allowed(target)) return {iterations_, now.residual, error, false};
      if ((now.at_floor() || is_met) && has_settled(target, last)) return accept_at_floor(target, is_met);
      if (last) throw not_converged(now, target, is_met);
      tolerance = next_tolerance(target.rtol, is_met, tolerance);
      monitor.iterations_before = iterations_;
      monitor.ratio_before = now.residual;
    }
  }

  /// What the free entries gained after the first guess.
  [[nodiscard]] Buffer<double> gain() const {
    Buffer<double> gained(device_, u_.size());
    for_each(device_, u_.size(), CopyFree{gained.data(), u_.data(), stiffness_->system().fixed.data()});
    for_each(device_, u_.size(), Combine{gained.data(), 1, gained.data(), -1, guess_.data()});
    return gained;
  }

  [[nodiscard]] double first_residual() const { return first_residual_; }
  void write_solution(double* u) const { for_each(device_, u_.size(), Combine{u, 1 / scale_, u_.data()}); }

 private:
  /// The round so many before the last.
  [[nodiscard]] Measures earlier(std::size_t back) const {
    return back < rounds_.size() ? rounds_[rounds_.size() - 1 - back]
                                 : Measures{.wanted = infinity, .change = infinity};
  }
  [[nodiscard]] bool has_stalled() const { return earlier(0).wanted > earlier(1).wanted / 2; }
  [[nodiscard]] bool is_exhausted(double rtol) const {
    return earlier(0).roundings <= 4 && earlier(0).change <= 1e-3 * rtol;
  }

  [[nodiscard]] bool meets_residual(double rtol, bool last) const {
    const Measures& now = rounds_.back();
    return now.wanted <= rtol || (now.worst <= rtol && (has_stalled() || is_exhausted(rtol) || last));
  }

  /// At the floor the residual is noise that hides the error, so the corrections tell when to stop: when they are
  /// small, or have twice failed to shrink. The second round is short there, and may see only a small part of the
  /// error.
  [[nodiscard]] bool has_settled(const ConvergenceTarget& target, bool last) const {
    const auto shrank = [&](std::size_t back) { return earlier(back).change < earlier(back + 1).change / 2; };
    if (rounds_.size() > 1 && is_exhausted(target.rtol)) return true;
    const Measures& now = rounds_.back();
    if (rounds_.size() <= 2 || (!has_stalled() && now.roundings > 4)) return false;
    return now.change <= now.allowed(target) || (!shrank(0) && !shrank(1)) || last;
  }

  [[nodiscard]] double next_tolerance(double rtol, bool is_met, double tolerance) const {
    const Measures& now = rounds_.back();
    if (is_met) return 1e-3;
    if (now.at_floor()) return rounds_.size() == 1 ? 0.05 : 1e-3;
    return std::clamp(has_stalled() ? tolerance / 100 : 0.5 * rtol / now.wanted, 1e-14, 0.1);
  }

  /// Relative to u. It applies the preconditioner, unless earlier solves show that the residual is far too small to
  /// matter.
  double error_of(const Measures& now, const ConvergenceTarget& target) {
    Conditioning* const known = target.conditioning;
    if (known == nullptr) return now.change;
    const double scaled = now.roundings * epsilon, expected = known->error(known->gain() * scaled, now.change);
    if (scaled == 0 || (expected > 0 && expected <= now.allowed(target) / 10)) return expected;
    PC pc = nullptr;
    check(KSPGetPC(ksp_, &pc));
    check(PCApply(pc, residual_, correction_));
    const double next_change = norm_of(DeviceArray(device_, correction_).data()) / now.size;
    known->learn_gain(next_change / scaled);
    return known->error(next_change, now.change);
  }

  [[nodiscard]] double norm_of(const double* x) const {
    return std::sqrt(comm_.sum(sum_over(device_, u_.size(), DotTerm{x, x})));
  }

  /// ‖D⁻¹r‖
  [[nodiscard]] double scaled_residual_norm() const {
    const QuotientSquareTerm term{DeviceArray(device_, residual_).data(), stiffness_->diagonal().data()};
    return std::sqrt(comm_.sum(sum_over(device_, u_.size(), term)));
  }

  /// r = Tᵀ (f - K u). Returns the norm of the cells' nodal forces.
  double update_residual() {
    double* r = DeviceArray(device_, residual_, DeviceArray::Access::overwrite).data();
    stiffness_->forces(u_.data(), work_.data(), r);
    for_each(device_, u_.size(), Combine{r, scale_, load_, -1, r, -1, work_.data()});
    stiffness_->reduce(r);
    return norm_of(work_.data());
  }

  Measures correct(double tolerance, const ConvergenceTarget& target) {
    check(KSPSolve(ksp_, residual_, correction_), Status::bad_input);
    PetscInt iterations = 0;
    check(KSPGetIterationNumber(ksp_, &iterations));
    check(KSPGetConvergedReason(ksp_, &reason_));
    iterations_ += static_cast<int>(iterations);
    if (target.conditioning != nullptr) target.conditioning->learn_rate(static_cast<int>(iterations), tolerance);
    return add(DeviceArray(device_, correction_).data());
  }

  Measures start_from(InitialGuess& initial_guess) {
    guess_ = {device_, u_.size()};
    initial_guess.guess(DeviceArray(device_, residual_).data(), guess_.data());
    return add(guess_.data());
  }

  Measures add(const double* correction) {
    stiffness_->expand(correction, work_.data());
    for_each(device_, u_.size(), Combine{u_.data(), 1, u_.data(), 1, work_.data()});

    const double u_norm = norm_of(u_.data());
    Measures now{.change = u_norm > 0 ? norm_of(work_.data()) / u_norm : 1, .size = u_norm};
    now.forces = update_residual() / b_norm_;
    now.residual = norm_of(DeviceArray(device_, residual_).data()) / b_norm_;
    const double scaled_norm = scaled_residual_norm();
    if (!std::isfinite(now.residual + scaled_norm / scaled_b_norm_ + u_norm)) {
      throw Error(Status::no_solution, "the solve overflowed. Check the sizes of the material constants and the loads");
    }
    now.worst = std::max(now.residual, scaled_norm / scaled_b_norm_);
    now.wanted = std::max(now.worst, now.residual / std::max(force_slack * now.forces, 1e-20));
    now.roundings = scaled_norm / (epsilon * u_norm);
    return now;
  }

  /// Once the corrections have settled.
  [[nodiscard]] Convergence accept_at_floor(const ConvergenceTarget& target, bool is_met) const {
    const Measures& now = rounds_.back();
    const double limit = std::max(most_noise, target.error);
    const double error = now.change <= target.error ? now.change : std::max(now.change, earlier(1).change);
    if (error <= limit && now.residual < std::max(1.0, now.forces / 10))
      return {iterations_, now.residual, error, !is_met};
    throw Error(
        Status::no_solution,
        fmt::format("the model is singular to double precision: rounding alone changes the answer by over "
                    "{:g}%. Look for a part that nothing holds, or only a far softer one, or for a very slender part",
                    100 * limit));
  }

  [[nodiscard]] Error not_converged(const Measures& now, const ConvergenceTarget& target, bool is_met) const {
    if (reason_ == KSP_DIVERGED_INDEFINITE_MAT || reason_ == KSP_DIVERGED_INDEFINITE_PC) {
      return {
          Status::no_solution,
          "the solve did not converge: the matrix is indefinite, or singular to double precision. " + target.advice};
    }
    const std::string state = is_met || now.at_floor()
                                  ? fmt::format("the last correction is still {:.1e} of the solution", now.change)
                                  : fmt::format("the residual is {:.1e}, against {}", now.worst,
                                                option_text("rtol", fmt::format("{:g}", target.rtol)));
    const std::string cause = reason_ == EarlyStop::stalled ? ", and it has stalled"
                              : reason_ < 0                 ? fmt::format(" (PETSc: {})", KSPConvergedReasons[reason_])
                                                            : "";
    return {Status::no_solution, fmt::format("the solve did not converge: after {} iterations {}{}. {}", iterations_,
                                             state, cause, target.advice)};
  }

  KSP ksp_;
  ConstrainedMatrix* stiffness_;
  Device device_;
  Communicator comm_;
  double scale_;
  const double* load_;
  Buffer<double> u_, work_, guess_;
  OwnedVec residual_, correction_;
  double b_norm_ = 0, scaled_b_norm_ = 0, first_residual_ = 1;
  std::vector<Measures> rounds_;
  int iterations_ = 0;
  KSPConvergedReason reason_{};
};

}  // namespace

Buffer<double> right_hand_side(ConstrainedMatrix& stiffness, const Buffer<double>& load, const Buffer<double>& g) {
  Buffer<double> b = stiffness.forces(g);
  for_each(stiffness.system().device, b.size(), Combine{b.data(), 1, load.data(), -1, b.data()});
  stiffness.reduce(b.data());
  return b;
}

Convergence solve_to_tolerance(KSP ksp, ConstrainedMatrix& stiffness, const Buffer<double>& load, Buffer<double>& u,
                               const ConvergenceTarget& target, Reporter& reporter) {
  const ElementSystem& system = stiffness.system();
  const double size = system.layout.comm().sum(
      sum_over(system.device, u.size(), MagnitudeTerm{right_hand_side(stiffness, load, u).data()}));
  if (size == 0) return {};
  if (!std::isfinite(size)) {
    throw Error(Status::no_solution, "the loads overflowed. Check their sizes, and those of the material constants");
  }
  // Scaling by a power of two changes no digit, and keeps the squares in norms from overflow and underflow.
  Refinement refinement(ksp, stiffness, load, u, std::scalbn(1.0, -std::clamp(std::ilogb(size), -1000, 1000)));
  const EarlyStop early_stop(ksp, stiffness, target.give_up_on_stall, target.outlook);
  Monitor monitor{&reporter, target.rtol};
  const SolveScope scope(ksp, monitor);
  Convergence convergence = refinement.run(target, monitor);
  convergence.first_residual = refinement.first_residual();
  refinement.write_solution(u.data());
  if (target.initial_guess != nullptr) target.initial_guess->learn(refinement.gain());
  return convergence;
}

}  // namespace tessera
