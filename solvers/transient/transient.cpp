// Steps through time, from the step's start or from where the state resumes, and hands each increment to the sink.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "solvers/procedures/divergence.hpp"
#include "solvers/procedures/problem.hpp"
#include "solvers/results/extremes.hpp"
#include "solvers/results/postprocess.hpp"
#include "solvers/results/sink.hpp"
#include "solvers/results/state_snapshot.hpp"
#include "solvers/terms/heat_capacity.hpp"
#include "solvers/terms/hourglass.hpp"
#include "solvers/transient/scheme.hpp"
#include "solvers/transient/support_motion.hpp"

namespace tessera {
namespace {

/// In increments. A survey cannot pause, and what it has seen by then is scale enough.
constexpr Count longest_survey = 200;

void check_stepping(const Stepping& stepping, const std::string& origin) {
  const auto is_positive = [](double value) { return value > 0 && std::isfinite(value); };
  const bool has_length = is_positive(stepping.time_step) || (stepping.time_step == 0 && stepping.is_automatic());
  if (!is_positive(stepping.duration) || !has_length || !(stepping.most_change > 0))
    throw input_error(origin, "its duration, time step and largest change must be above 0");
  if (!(stepping.alpha <= 0 && stepping.alpha >= -1.0 / 3)) throw input_error(origin, "alpha must be from -1/3 to 0");
  if (!(stepping.mass_damping >= 0 && stepping.stiffness_damping >= 0))
    throw input_error(origin, "damping must be 0 or more");
}

/// Returns whether it is above 0.
bool check_inertia(const Material& material, const Property& property, const char* key, bool is_heat) {
  if (!property) {
    throw input_error(material.origin, fmt::format("this material needs `{}` for {}; add it, as 0 if that is meant",
                                                   key, is_heat ? "transient heat conduction" : "dynamics"));
  }
  const auto [least, most] = std::ranges::minmax(property.values);
  if (least < 0) throw input_error(material.origin, fmt::format("`{}` must be 0 or more", key));
  return most > 0;
}

/// Collective. Throws for a part that has no heat capacity, and nothing else to set its temperature.
void require_determined(Problem& problem) {
  const Body& body = problem.body();
  const auto stores = [](const Material& material) { return least_heat_capacity(material) > 0; };
  if (body.formulation.physics != Physics::heat || std::ranges::all_of(body.model.materials, stores)) return;
  Conditions held = problem.conditions();
  const std::vector<double> capacities = problem.mass_times(problem.unknowns().filled(1)).download();
  for (std::size_t node = 0; node < capacities.size(); ++node) held.fixed[node] |= capacities[node] != 0 ? 1 : 0;
  if (Mechanisms mechanisms(body, held, held_nodes(problem.terms())); !mechanisms.motions.empty())
    throw free_temperature(mechanisms, problem.step());
}

/// A transient step, an increment at a time. Everything is collective.
class TransientRun {
 public:
  /// At the step's initial state, or after the increment at which the state resumes.
  TransientRun(Problem& problem, State& state);

  [[nodiscard]] const Clock& clock() const { return clock_; }
  [[nodiscard]] Instant instant() const;
  /// Takes one increment, and commits it. If none converges, it gives the sink what was reached, and throws.
  void advance(Sink& sink);
  /// Call it once for each increment. With a shortfall, it hands over the last one again as an incomplete result.
  void hand_over(Sink& sink, std::optional<Shortfall> shortfall = std::nullopt);
  [[nodiscard]] Snapshot snapshot();

 private:
  void survey();
  /// Goes back to the step's start.
  void start(const Interval& first);
  /// Returns whether the next increment converged. If not, it is cut back, or the step ends.
  bool attempt(const Interval& interval, Sink& sink);
  /// Sets `dead_end_` if the shortest increments have gone on failing.
  void count_failure(const Verdict& verdict);
  /// Hands over the last increment as an incomplete result, and throws.
  [[noreturn]] void stop_short(Sink& sink, const std::string& reason);
  void declare_state(Fields& fields);
  void restore(const Snapshot& snapshot);

  Problem* problem_;
  State* state_;
  const Stepping* stepping_;
  Clock clock_;
  std::unique_ptr<Scheme> scheme_;
  HourglassGuard guard_;
  int failures_ = 0;      // increments in a row that were taken against their verdict
  std::string dead_end_;  // why no further increment is taken, or empty
  Extremes extremes_;     // of the increments that have been handed over
};

TransientRun::TransientRun(Problem& problem, State& state)
    : problem_(&problem),
      state_(&state),
      stepping_(&problem.step().stepping()),
      clock_(problem.step(), stepping_->is_automatic()
                                 ? course_of_loads(problem.body(), problem.step(), problem.loading().selected())
                                 : LoadCourse()),
      scheme_(problem.physics() == Physics::heat ? make_heat_scheme(problem, state) : make_hht_scheme(problem, state)),
      guard_(problem.body(), problem.origin(), problem.step().has_large_deformation) {
  // The error in a moving support's velocity becomes an acceleration within one increment, however short.
  if (problem.physics() == Physics::elasticity && (problem.loading().supports_vary() || constraints_turn(problem)))
    clock_.avoid_slivers();
  if (state.resumed != nullptr) {
    restore(*state.resumed);
    return;
  }
  if (stepping_->is_automatic()) survey();
  start(clock_.next());
}

Instant TransientRun::instant() const {
  const bool may_end_next = !clock_.has_ended() && clock_.next().end >= stepping_->duration;
  return {.step = state_->step(),
          .increment = clock_.increment(),
          .time = clock_.time(),
          .ends_step = clock_.has_ended(),
          .may_be_last_pause = may_end_next && problem_->context().is_last(state_->step()),
          .is_frame = clock_.is_frame()};
}

/// Automatic increments first cross the step coarsely, to learn how large its response will be.
void TransientRun::survey() {
  Clock coarse = clock_.for_survey();
  start(coarse.next());
  for (; !coarse.has_ended() && coarse.increment() < longest_survey; coarse.take({})) {
    try {
      scheme_->attempt(coarse.time(), coarse.next());
    } catch (const Divergence&) {
      break;  // the true increments are shorter, and are cut back
    }
    std::ignore = scheme_->judge(coarse.next());
    scheme_->accept();
    problem_->commit();
  }
  scheme_->end_survey();
}

void TransientRun::start(const Interval& first) {
  state_->trial = state_->step_start();
  state_->commit();  // the laws of a solid read the committed history
  scheme_->start(first);
  state_->commit();
}

bool TransientRun::attempt(const Interval& interval, Sink& sink) {
  std::string cause;
  bool is_dead_end = false;
  try {
    scheme_->attempt(clock_.time(), interval);
    return true;
  } catch (const Divergence& failure) {
    cause = failure.what();
    is_dead_end = dynamic_cast<const DeadEnd*>(&failure) != nullptr;
  }
  problem_->context().watcher.end_attempt(false, interval.end);
  state_->discard();
  problem_->discard();
  if (!is_dead_end && stepping_->is_automatic() && clock_.cut_back()) {
    ++problem_->tally.cutbacks;
    return false;
  }
  const bool was_cut = stepping_->is_automatic() || problem_->physics() == Physics::heat;
  const std::string reason =
      is_dead_end
          ? fmt::format("{}: the step cannot go beyond time {:.9g}: {}", problem_->origin(), clock_.time(), cause)
          : fmt::format("{}: the increment from time {:.9g} to {:.9g} did not converge{}: {}{}", problem_->origin(),
                        clock_.time(), interval.end, was_cut ? ", and cutting it back did not help" : "", cause,
                        was_cut ? "" : ". Shorten the fixed increments, or remove `time_step` or DIRECT");
  problem_->move_to(clock_.time(), problem_->mass_factor());
  stop_short(sink, reason);
}

void TransientRun::stop_short(Sink& sink, const std::string& reason) {
  Shortfall shortfall{clock_.time() / stepping_->duration, reason};
  look_for_hourglassing(*problem_, state_->trial, shortfall);
  hand_over(sink, shortfall);
  throw Error(Status::no_solution, shortfall.reason);
}

void TransientRun::advance(Sink& sink) {
  if (!dead_end_.empty()) stop_short(sink, dead_end_);
  // The scheme gives these again for each result, so they need not take memory through the solves.
  state_->trial.reaction = {};
  if (problem_->physics() == Physics::elasticity) state_->trial.velocity = {};
  state_->commit();
  ConvergenceWatcher& watcher = problem_->context().watcher;
  for (Verdict verdict;;) {
    const Interval interval = clock_.next();
    watcher.begin_attempt({state_->step(), clock_.increment() + 1, clock_.time(), interval.end});
    try {
      if (!attempt(interval, sink)) continue;
    } catch (const Error& error) {  // a factor fails at such a part, and knows less of the cause
      if (error.status() == Status::no_solution && clock_.increment() == 0) require_determined(*problem_);
      throw;
    }
    if (clock_.increment() == 0) require_determined(*problem_);
    if (stepping_->is_automatic()) verdict = scheme_->judge(interval);
    const bool is_taken = clock_.take(verdict);
    watcher.end_attempt(is_taken, interval.end);
    if (!is_taken) {
      state_->discard();
      problem_->discard();
      if (clock_.increment() == 0) start(clock_.next());  // the first acceleration depends on the first increment
      continue;
    }
    scheme_->accept();
    problem_->commit();
    if (clock_.has_ended()) scheme_->finish(interval);
    return count_failure(verdict);
  }
}

/// No increment is short enough for a jump, but only the first few after it fail.
void TransientRun::count_failure(const Verdict& verdict) {
  const Stepping& stepping = *stepping_;
  const bool is_inaccurate = stepping.time_step == 0 && verdict.error > 2;
  failures_ = verdict.change > 1 || is_inaccurate ? failures_ + 1 : 0;
  if (failures_ < (is_inaccurate ? 1000 : 20)) return;
  const std::string fault =
      is_inaccurate ? "the estimated error stays too large. Shorten `end_time`, smooth any sudden load, or give a "
                      "`time_step`, which damps what is too quick for it"
                    : fmt::format(
                          "temperatures still change by more than {:g} in each. Allow more, with "
                          "`temperature_change` or DELTMX",
                          stepping.most_change);
  dead_end_ = fmt::format("{}: at time {:g} the increments are down to {:g}, and {}", problem_->origin(), clock_.time(),
                          clock_.next().before, fault);
}

void TransientRun::hand_over(Sink& sink, std::optional<Shortfall> shortfall) {
  std::vector<Quantity> energies = scheme_->read();
  state_->commit();
  Fields fields(problem_->body());
  StepResult result = problem_->result(fields);
  add_increment(extremes_, std::move(result.extremes), clock_.time());
  result.extremes = extremes_;
  scheme_->bound(result.probes);
  result.solve.reused_setup = false;
  result.increments = clock_.increment();
  result.time = clock_.time();
  result.setups = problem_->tally.setups;
  for (const Quantity& energy : energies) require_finite({{energy.name + " energy", 1, energy.values}});
  result.energies.insert(result.energies.begin(), energies.begin(), energies.end());
  if (clock_.is_frame()) {
    guard_.watch(*problem_->conditions().cell_temperatures, state_->trial.unknown(problem_->physics()).on_host(),
                 clock_.time() / stepping_->duration);
  }
  result.shortfall = std::move(shortfall);
  result.shortfall ? sink.take_incomplete(instant(), result, fields) : sink.take(instant(), result, fields);
}

void TransientRun::declare_state(Fields& fields) {
  clock_.declare_state(fields);
  declare_extremes(fields, "extremes", extremes_);
  problem_->declare_state(fields);
  scheme_->declare_state(fields);
}

Snapshot TransientRun::snapshot() {
  return snapshot_of(*state_, [&](Fields& fields) { declare_state(fields); });
}

void TransientRun::restore(const Snapshot& snapshot) {
  extremes_ = extremes_listed_in(snapshot, "extremes");
  restore_rest(*state_, [&](Fields& fields) { declare_state(fields); });
  clock_.resume();
  if (extremes_.empty()) {
    problem_->reporter().warn(
        fmt::format("{}: the checkpoint is from a version that kept no extremes, so this step's cover only "
                    "the increments after its time {:g}",
                    problem_->origin(), clock_.time()));
  }
  scheme_->resume();
  state_->commit();
}

}  // namespace

void check(const Transient& procedure, const RunContext& context, const Step& step) {
  const Body& body = context.body_of(step);
  const Model& model = body.model;
  const std::string& origin = model.origin_of(step);
  const bool is_heat = body.formulation.physics == Physics::heat;
  check_stepping(procedure.stepping, origin);
  if (is_nonlinear_solid(model, step) && procedure.stepping.stiffness_damping > 0)
    throw input_error(
        origin,
        "a nonlinear solid cannot have damping in proportion to its stiffness. Keep to that by mass, or a lower alpha");
  bool has_inertia = body.mesh.comm.any(!is_heat && !model.masses.empty());
  for (const Material& material : model.materials) {
    const bool is_dense = check_inertia(material, material.density, "density", is_heat);
    const bool stores = !is_heat || check_inertia(material, material.specific_heat, "specific_heat", true);
    has_inertia = has_inertia || (is_dense && stores);
  }
  if (!has_inertia) {
    throw input_error(origin, fmt::format("nothing has any {}, so nothing takes time; solve it as a static step",
                                          is_heat ? "heat capacity" : "mass"));
  }
}

Instant run(const Transient& procedure, Problem& problem, State& state, Sink& sink) {
  const RunContext& context = problem.context();
  TransientRun transient(problem, state);
  const Clock& clock = transient.clock();
  if (state.resumed == nullptr) transient.hand_over(sink);
  for (transient.advance(sink); !clock.has_ended(); transient.advance(sink)) {
    transient.hand_over(sink);
    context.reporter.progress(clock.time() / procedure.stepping.duration,
                              fmt::format("increment {}, time {:.6g}", clock.increment(), clock.time()));
    sink.pause(transient.instant(), [&] { return transient.snapshot(); });
  }
  transient.hand_over(sink);
  if (context.model.steps.size() == 1 &&
      problem.unknowns().largest(state.trial.unknown(problem.physics()).on_device()) == 0)
    context.reporter.warn(context.model.origin +
                          ": nothing happens, since every load, fixed value and initial value is 0");
  return transient.instant();
}

}  // namespace tessera
