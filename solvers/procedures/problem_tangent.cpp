// When a Problem's tangent is made, given new values, kept for the next step, or dropped.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "solvers/procedures/problem.hpp"
#include "solvers/terms/body_system.hpp"

namespace tessera {
namespace {

std::string name_of_entry(const Body& body, Count entry) {
  const int width = body.formulation.width();
  const Count node = entry / width;
  std::string name = node_text(body.mesh.node_ids[node]);
  if (body.loose(node) == nullptr) name += ", at " + point_text(body.mesh.points[node], body.mesh.dim);
  if (width == 1) return name;
  const char axis = std::string_view("xyz").at(body.is_rotation(node) && width == 2 ? 2 : entry % width);
  return fmt::format("{}, {} {}", name, body.is_rotation(node) ? "turning about" : "along", axis);
}

/// `is_repeated`: the step is solved at one time after another.
Workload workload_of(const Step& step, Physics physics, bool is_linear, bool is_repeated) {
  constexpr double usual_modes = 16, usual_repeats = 10, usual_newton_iterations = 4;
  if (step.kind().has_modes) {
    return {.solves = step.kind().takes_loads ? 1.0 : 0.0,
            .modes = step.modes().count > 0 ? step.modes().count : usual_modes};
  }
  double increments = is_repeated ? usual_repeats : 1;
  if (step.kind().has_time) {
    const Stepping& stepping = step.stepping();
    const double least_automatic = step.kind().has_inertia ? 40 : 3;
    increments = stepping.is_automatic() ? std::max(stepping.duration / stepping.longest_step, least_automatic)
                                         : stepping.duration / stepping.time_step;
  }
  if (!is_linear) {
    const double solves = usual_newton_iterations * increments;
    return {.solves = solves, .matrices = solves, .later_share = 0.4, .is_inexact = true};
  }
  const bool is_conduction = step.kind().has_inertia && physics == Physics::heat;
  return {.solves = (is_conduction ? 3 : 1) * increments,
          .matrices = step.kind().has_time && step.stepping().is_automatic() ? increments / 4 : 1,
          .later_share = !is_repeated ? 1 : (step.kind().has_inertia && !is_conduction ? 0.5 : 0.15)};
}

}  // namespace

bool Problem::tangent_serves() const {
  if (!tangent_restraints_ || !is_linear()) return false;
  const bool softens = std::ranges::any_of(body_->laws, &MaterialLaw::depends_on_temperature);
  return !body_->mesh.comm.any(*tangent_restraints_ != restraints() ||
                               (softens && !tangent_temperatures_->is_same_as(*conditions().cell_temperatures)));
}

bool Problem::expects_refresh() const {
  return !is_linear() || (step_->kind().has_time && step_->stepping().is_automatic());
}

void Problem::drop_tangent() {
  solver_.reset();
  system_.reset();
  tangent_restraints_.reset();
  tangent_temperatures_.reset();
  unheard_ = Change::none;
}

void Problem::make_tangent() {
  drop_tangent();
  system_ = std::make_unique<ElementSystem>(make_empty_system(context_->device, *body_, restraints(), mass_factor_));
  ElementSystem& system = *system_;
  system.name_of_entry = [body = body_](Count entry) { return name_of_entry(*body, entry); };
  system.links_turn = turning_ && !is_linear();
  if (turning_) turning_->turn(pose_, system.links);
  for (const auto& term : terms_) term->add_blocks(system);
  if (!is_linear()) {
    const NodalVector& x = state_->trial.unknown(physics());
    const DeviceVector zeros = x.is_empty() ? unknowns_.filled(0) : DeviceVector();
    with_trial(x.is_empty() ? zeros : x.on_device(), nullptr, [&](const Trial& at) { linearise_terms(at, false); });
  }
  SolverOptions options = context_->options;
  options.guesses_start = quiet_.has_value();
  options.expects_refresh = expects_refresh();
  options.workload = workload_of(*step_, physics(), is_linear(), quiet_.has_value());
  solver_ = std::make_unique<LinearSolver>(system, options, reporter(), freedom_.has_rigid_modes());
  if (quiet_ || context_->is_last(state_->step())) return;
  tangent_restraints_ = restraints();
  tangent_temperatures_ = conditions().cell_temperatures;
}

void Problem::follow_with_tangent(bool has_new_values, bool has_new_factor) {
  const Trial at{.x = nullptr, .mass_factor = mass_factor_, .time = loading().time()};
  const Change change =
      has_new_values ? reporter().timed(Phase::assemble, [&] { return linearise_terms(at, true); }) : Change::none;
  system_->mass_factor = mass_factor_;
  unheard_ = std::max(unheard_, change);
  // Fixed increments seldom change their length, so their multigrid starts again and keeps nothing for a next time.
  const bool keeps_pattern = expects_refresh() || solver_->is_direct();
  if (has_new_factor) unheard_ = std::max(unheard_, keeps_pattern ? Change::values : Change::pattern);
  if (change == Change::values) refresh_solver();  // at once, since products use the solver's matrix
}

void Problem::linearise(const DeviceVector& x, const DeviceVector* rate) {
  if (is_linear()) return;
  reporter().timed(Phase::assemble, [&] {
    with_trial(x, rate, [&](const Trial& at) { unheard_ = std::max(unheard_, linearise_terms(at, false)); });
    context_->device.synchronize();
  });
}

Change Problem::linearise_terms(const Trial& at, bool are_linear) {
  Change change = Change::none;
  for (const auto& term : terms_) {
    if (term->is_linear() == are_linear) change = std::max(change, term->linearise(at, *system_));
  }
  return static_cast<Change>(body_->mesh.comm.max(static_cast<Count>(change)));
}

void Problem::refresh_solver() {
  if (unheard_ == Change::none) return;
  reporter().timed(Phase::assemble, [&] { solver_->refresh(std::exchange(unheard_, Change::none)); });
}

}  // namespace tessera
