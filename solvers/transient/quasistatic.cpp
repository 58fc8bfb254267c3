// The procedure Quasistatic.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "solvers/procedures/arc_length.hpp"
#include "solvers/procedures/divergence.hpp"
#include "solvers/procedures/load_control.hpp"
#include "solvers/procedures/pins.hpp"
#include "solvers/procedures/static_step.hpp"
#include "solvers/results/extremes.hpp"
#include "solvers/results/snapshot.hpp"
#include "solvers/results/state_snapshot.hpp"
#include "solvers/terms/changed_cells.hpp"
#include "solvers/terms/hourglass.hpp"
#include "solvers/transient/load_course.hpp"

namespace tessera {
namespace {

/// Adds each time that is within the step, and further than `slack` from those that are there. Both lists ascend.
void merge_times(std::vector<double>& times, const std::vector<double>& added, double duration, double slack) {
  std::vector<double> all = times;
  double last = 0;
  for (const double time : added) {
    const auto next = std::ranges::lower_bound(times, time - slack);
    if (time <= last + slack || time >= duration - slack || (next != times.end() && *next <= time + slack)) continue;
    all.push_back(last = time);
  }
  std::ranges::sort(all);
  times = std::move(all);
}

/// Collective. The times at which a load has a corner or a peak, each moved onto a frame if it is that near one.
std::vector<double> turns_of_loads(Problem& problem, const Quasistatic& procedure) {
  if (!procedure.stepping.is_automatic() || procedure.arc_length) return {};
  const double duration = procedure.stepping.duration;
  const LoadCourse course = course_of_loads(problem.body(), problem.step(), problem.loading().selected());
  std::vector<double> turns;
  merge_times(turns, course.corners, duration, 1e-9 * duration);
  const std::vector<double> corners = turns;
  merge_times(turns, course.peaks, duration, 1e-3 * duration);
  for (double& turn : turns) {
    const double slack = (std::ranges::binary_search(corners, turn) ? 1e-9 : 1e-4) * duration;
    const auto frame = std::ranges::lower_bound(procedure.frame_times, turn - slack);
    if (frame != procedure.frame_times.end() && *frame <= turn + slack) turn = *frame;
  }
  return turns;
}

/// Collective. Takes the problem to time 0, where the solid has the temperatures and the supports' forces that it had.
LoadPath begin_path_of_solid(Problem& problem, State& state, const Quasistatic& procedure) {
  const Unknowns& unknowns = problem.unknowns();
  NodalVector& x = state.trial.displacement;
  if (x.is_empty()) x = {unknowns, unknowns.filled(0)};
  state.trial.velocity = {};
  if (const NodalVector before = temperatures_at_rest(state); procedure.ramps_temperatures && !before.is_empty())
    problem.loading().ramp_temperatures(before, 0, procedure.stepping.duration);
  problem.move_to(0);
  problem.begin_increment(0, 0);
  LoadPath path;
  path.turns = turns_of_loads(problem, procedure);
  path.pinned = pinned_values(problem, x);
  if (state.resumed != nullptr) return path;  // the checkpoint has the imbalance
  // Where the loads come at once, as in creep, it would hold them back too.
  if (!starts_at_rest(state) && !procedure.ramps_temperatures) return path;
  const bool changes_cells = procedure.ramps_temperatures && cells_changed_since_rest(state);
  if (!starts_at_rest(state) || changes_cells) {  // the inertia, or the forces of removed and added cells, go gradually
    path.imbalance = problem.free_share(problem.residual(x.on_device()));
  } else if (const NodalVector& held = state.prestress.reaction; procedure.releases_gradually && !held.is_empty()) {
    // The forces of the supports that stay have no share in the free entries.
    path.imbalance = problem.free_share(combined(1, held.on_device()));
  }
  return path;
}

/// Collective. Steady heat has the loads of the step's end, and blends them in.
LoadIncrements begin_increments(Problem& problem, State& state, const Quasistatic& procedure) {
  const Stepping& stepping = procedure.stepping;
  const bool is_heat = problem.physics() == Physics::heat;
  if (is_heat) problem.move_to(0);
  LoadPath path =
      is_heat ? blend_from(problem, state.trial.temperature) : begin_path_of_solid(problem, state, procedure);
  std::vector<double> stops = procedure.frame_times;
  merge_times(stops, is_heat ? turns_of_loads(problem, procedure) : path.turns, stepping.duration, 0);
  const Incrementation lengths{stepping.time_step, stepping.shortest_step,
                               stepping.is_automatic() ? stepping.longest_step : stepping.time_step};
  IncrementSizes sizes(0, stepping.duration, lengths, std::move(stops), !stepping.is_automatic());
  if (!procedure.arc_length)
    return {problem, state, std::move(sizes), make_load_control(problem, state, std::move(path))};
  sizes.go_on_past_end();
  return {problem, state, std::move(sizes),
          make_arc_length_control(problem, state, std::move(path), *procedure.arc_length, stepping.duration)};
}

/// A static step through its time, an increment at a time. Everything is collective.
class QuasistaticRun {
 public:
  /// At the step's initial state, or after the increment at which the state resumes.
  QuasistaticRun(const Quasistatic& procedure, Problem& problem, State& state)
      : procedure_(&procedure),
        problem_(&problem),
        state_(&state),
        increments_(begin_increments(problem, state, procedure)) {
    if (state.resumed != nullptr) {
      restore(*state.resumed);
    } else if (state.prestress.step < 0) {
      problem.require_no_hourglassing(unknown().on_device());
      problem.set_reactions(problem.unknowns().filled(0));
    } else {
      increments_.set_reactions();
    }
    state.commit();
  }

  [[nodiscard]] Instant instant() const {
    const IncrementSizes& sizes = increments_.sizes();
    const Count every = procedure_->stepping.frame_every;
    const bool has_ended = increments_.has_ended();
    const bool may_end_next = !has_ended && (procedure_->arc_length || sizes.next() >= procedure_->stepping.duration);
    return {.step = state_->step(),
            .increment = sizes.increment(),
            .time = sizes.time(),
            .ends_step = has_ended,
            .may_be_last_pause = may_end_next && problem_->context().is_last(state_->step()),
            .is_frame = sizes.increment() == 0 || has_ended || (every > 0 && sizes.increment() % every == 0) ||
                        std::ranges::binary_search(procedure_->frame_times, sizes.time())};
  }

  /// Takes one increment, and commits it. If there is none to take, it gives the sink what was reached, and throws.
  void advance(Sink& sink) {
    const std::optional<double> largest_before = size_to_watch();
    std::optional<Shortfall> shortfall = increments_are_spent();
    if (!shortfall) shortfall = increments_.advance();
    if (shortfall) {
      look_for_hourglassing(*problem_, state_->trial, *shortfall);
      if (state_->trial.reaction.is_empty()) increments_.set_reactions();
      hand_over(sink, shortfall);
      throw Error(Status::no_solution, shortfall->reason);
    }
    // A body that is on its way back to rest may have little but noise.
    if (!increments_.has_ended() && !(largest_before && instant().is_frame && size_to_watch() > largest_before)) return;
    HourglassGuard(problem_->body(), problem_->origin(), problem_->step().has_large_deformation)
        .check(*problem_->conditions().cell_temperatures, unknown().on_host());
  }

  /// Call it once for each increment. With a shortfall, it hands over the last one again as an incomplete result.
  void hand_over(Sink& sink, std::optional<Shortfall> shortfall = std::nullopt) {
    const Instant now = instant();
    if (!problem_->step().has_large_deformation) leave_out_free_motions(*problem_, unknown());
    Fields fields(problem_->body());
    increments_.control().declare(fields);
    StepResult result = problem_->result(fields);
    if (now.increment > 0) {  // the start belongs to the step before
      add_increment(extremes_, std::move(result.extremes), now.time);
      result.extremes = extremes_;
    }
    result.solve.reused_setup = false;
    result.increments = now.increment;
    result.time = now.time;
    result.setups = problem_->tally.setups;
    result.shortfall = std::move(shortfall);
    result.shortfall ? sink.take_incomplete(now, result, fields) : sink.take(now, result, fields);
    if (!now.ends_step) state_->discard();
  }

  [[nodiscard]] Snapshot snapshot() {
    return snapshot_of(*state_, [&](Fields& fields) { declare_state(fields); });
  }

 private:
  [[nodiscard]] NodalVector& unknown() const { return state_->trial.unknown(problem_->physics()); }

  /// The largest displacement, if some cells have no hourglass control. Theirs may be arbitrary in any frame.
  [[nodiscard]] std::optional<double> size_to_watch() const {
    if (std::ranges::none_of(problem_->body().sets, &CellSet::may_hourglass)) return std::nullopt;
    return problem_->unknowns().largest(unknown().on_device());
  }

  void declare_state(Fields& fields) {
    increments_.declare_state(fields);
    declare_extremes(fields, "extremes", extremes_);
    problem_->declare_state(fields);
  }

  void restore(const Snapshot& snapshot) {
    extremes_ = extremes_listed_in(snapshot, "extremes");
    restore_rest(*state_, [&](Fields& fields) { declare_state(fields); });
    increments_.resume();
  }

  [[nodiscard]] std::optional<Shortfall> increments_are_spent() const {
    const IncrementSizes& sizes = increments_.sizes();
    if (sizes.increment() < procedure_->most_increments) return std::nullopt;
    const double reached = increments_.control().load_factor(sizes);
    return Shortfall{reached, fmt::format("{}: the step has taken all of its {} increments, and is at {:.4g}% of its "
                                          "loads. Allow more, with INC or `most_increments`",
                                          problem_->origin(), sizes.increment(), 100 * reached)};
  }

  const Quasistatic* procedure_;
  Problem* problem_;
  State* state_;
  LoadIncrements increments_;
  Extremes extremes_;  // of the increments that have been handed over
};

/// Its factor would also scale the forces that fade in the step, which are no loads.
void check_arc_length(const Model& model, const Step& step) {
  const std::string& origin = model.origin_of(step);
  if (&step != &model.steps.back())
    throw input_error(origin,
                      "a step with arc length ends at loads that are not known beforehand, so it must be the last");
  const Step* before = nullptr;
  for (const Step& earlier : model.steps) {
    if (&earlier != &step && earlier.leaves_trace() && model.physics_of(earlier) == Physics::elasticity)
      before = &earlier;
  }
  if (before == nullptr) return;
  if (before->kind().has_inertia)
    throw input_error(origin, "arc length must start from a body at rest. Put a static step after the dynamic one");
  if (!step.cell_changes.empty())
    throw input_error(origin, "a step with arc length cannot remove or add cells. Do that in a step before it");
}

}  // namespace

void check(const Quasistatic& procedure, const RunContext& context, const Step& step) {
  const Model& model = context.model;
  const Stepping& stepping = procedure.stepping;
  if (!is_nonlinear_solid(model, step))
    throw input_error(model.origin_of(step), "only a nonlinear solid is followed through a static step's time");
  check_incrementation({stepping.time_step, stepping.shortest_step, stepping.duration}, model.origin_of(step));
  if (procedure.arc_length) check_arc_length(model, step);
  check(Static(), context, step);
}

Instant run(const Quasistatic& procedure, Problem& problem, State& state, Sink& sink) {
  QuasistaticRun steps(procedure, problem, state);
  state.forget_start_history();
  if (state.resumed == nullptr) steps.hand_over(sink);
  for (steps.advance(sink); !steps.instant().ends_step; steps.advance(sink)) {
    steps.hand_over(sink);
    sink.pause(steps.instant(), [&] { return steps.snapshot(); });
  }
  if (problem.physics() == Physics::elasticity) problem.make_room();
  steps.hand_over(sink);
  if (problem.physics() == Physics::elasticity) keep_as_prestress(state);
  return steps.instant();
}

}  // namespace tessera
