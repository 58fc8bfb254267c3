#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "solvers/base/quiet_reporter.hpp"
#include "solvers/constraints/turning_links.hpp"
#include "solvers/procedures/free_motions.hpp"
#include "solvers/procedures/run_context.hpp"
#include "solvers/procedures/solve_tally.hpp"
#include "solvers/results/results.hpp"
#include "solvers/terms/loading.hpp"
#include "solvers/terms/state.hpp"
#include "solvers/terms/step_terms.hpp"

namespace tessera {

/// The equations of a body in one step after another: the terms of the residual, the constraints u = T û + g, and the
/// tangent dR/dx + c M with its linear solver. The tangent serves later steps for as long as it stays the same.
/// Everything is collective, and the context must outlive it.
/// problem.cpp has the step and its residual, problem_tangent.cpp keeps the tangent up to date, problem_solves.cpp
/// multiplies and solves with it, and problem_turning.cpp follows large rotations.
class Problem {
 public:
  Problem(const RunContext& context, const Body& body);
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  ~Problem();

  /// Takes up the state's step, which the state has begun. Throws if it cannot be solved. The state must outlive the
  /// step.
  void begin(State& state);
  /// Sets the loads and supports of this time, and c. It must come before any residual, product or solve.
  void move_to(double time, double mass_factor = 0);
  /// Tells the laws of a solid the times between which their history is to advance.
  void begin_increment(double start, double end);
  /// Makes room on the device for the results. In the last step it also frees the tangent and its solver.
  void make_room();

  [[nodiscard]] const RunContext& context() const { return *context_; }
  [[nodiscard]] const Body& body() const { return *body_; }
  [[nodiscard]] Physics physics() const { return body_->formulation.physics; }
  [[nodiscard]] const Step& step() const { return *step_; }
  /// The step's place in the input, for messages.
  [[nodiscard]] const std::string& origin() const { return body_->model.origin_of(*step_); }
  [[nodiscard]] const Unknowns& unknowns() const { return unknowns_; }
  /// The longest side of the box around the mesh.
  [[nodiscard]] double body_size();
  /// In a step that is solved at many times, it passes on each message once.
  [[nodiscard]] Reporter& reporter() { return quiet_ ? *quiet_ : context_->reporter; }
  [[nodiscard]] Loading& loading() { return loading_.value(); }
  [[nodiscard]] const Conditions& conditions() const { return loading_.value().conditions(); }
  /// What the supports leave free, in a step without inertia.
  [[nodiscard]] const Freedom& freedom() const { return freedom_; }
  [[nodiscard]] const Terms& terms() const { return terms_; }
  /// The term of this class, or null.
  template <class Kind>
  [[nodiscard]] const Kind* term() const {
    for (const auto& any : terms_) {
      if (const auto* found = dynamic_cast<const Kind*>(any.get())) return found;
    }
    return nullptr;
  }
  [[nodiscard]] bool is_linear() const;
  [[nodiscard]] double mass_factor() const { return mass_factor_; }

  // The residual and its tangent.

  /// f, less any rounding that would drive a free motion. In a perturbation it acts on the deformed body.
  [[nodiscard]] const DeviceVector& load();
  /// g, with zeros at the free entries.
  [[nodiscard]] const DeviceVector& prescribed();
  /// R(x), with no constraints. `rate` is what the mass multiplies; null stands for zeros.
  [[nodiscard]] DeviceVector residual(const DeviceVector& x, const DeviceVector* rate = nullptr);
  /// Takes the nonlinear terms' tangent at this trial.
  void linearise(const DeviceVector& x, const DeviceVector* rate = nullptr);
  /// Lets each term limit a Newton step, as Term::limit_step() says. Returns whether it passes a kink in any.
  bool limit_step(const DeviceVector& from, DeviceVector& to) const;
  /// These call Term::begin_iterations() and Term::revise() of each term.
  void begin_iterations();
  [[nodiscard]] bool revise_terms();
  /// Why the last residual was not finite, if a term knows.
  [[nodiscard]] std::string failure() const;
  /// Gives the state's trial the internal forces of its converged solution. Returns the least Term::allowed_growth().
  double take_solution();
  /// Gives it the laws' history too. Once the old one is spent, no residual may come before the commit.
  void advance_history(OldHistory old);
  /// Whether a term may refuse that history. The old one must then be kept until require_sound_history() has passed.
  [[nodiscard]] bool judges_history() const;
  /// Throws a DeadEnd if one does.
  void require_sound_history() const;
  /// Gives the state's trial the reactions of a solution with this residual.
  void set_reactions(DeviceVector residual);
  /// If the step is a perturbation of a deformed body, gives a solution what its stresses and forces follow from.
  void describe_perturbation(Configuration& solution);
  /// The extremes, probes and reactions of the state's trial. It declares the trial's fields, and the terms' own.
  [[nodiscard]] StepResult result(Fields& fields);
  /// Declares what a checkpoint within a step keeps of it: the tally, and the terms' own state.
  void declare_state(Fields& fields);
  /// Commits the state's trial, and the terms' own.
  void commit();
  /// Tells the terms that the trial is given up.
  void discard();

  // Products with the tangent's parts and with the constraints.

  [[nodiscard]] ConstrainedMatrix& tangent() { return solver_->matrix(); }
  [[nodiscard]] const ElementSystem& elements() const { return *system_; }
  [[nodiscard]] DeviceVector stiffness_times(const DeviceVector& x);
  [[nodiscard]] DeviceVector mass_times(const DeviceVector& x);
  /// T x, Tᵀ x, and T u + g - u for the given g.
  [[nodiscard]] DeviceVector expanded(const DeviceVector& x);
  [[nodiscard]] DeviceVector reduced(DeviceVector x);
  [[nodiscard]] DeviceVector mismatch(const DeviceVector& u, const DeviceVector& fixed);
  /// The largest size of an entry that is neither fixed nor dependent.
  [[nodiscard]] double largest_free(const DeviceVector& x) const { return unknowns_.largest(x, system_->fixed.data()); }

  // Where rigid bodies or couplings turn far, the constraints are nonlinear, and T above is their tangent at the last
  // turn_constraints(). Newton's method then needs these. With linear constraints they are the plain operations.

  using LeverForces = TurningLinks::LeverForces;
  /// Tᵀ force, with the T of this x. It also sets what turn_constraints() needs.
  [[nodiscard]] DeviceVector reduced_at(const DeviceVector& x, DeviceVector force, LeverForces& levers);
  /// What the supports would not bear of a force on the trial, as a load on the free entries.
  [[nodiscard]] DeviceVector free_share(DeviceVector force);
  /// Takes the constraints' tangent at x, and the levers' stiffness under its force out of balance. It follows
  /// linearise().
  void turn_constraints(const DeviceVector& x, LeverForces of_force);
  /// The mismatch() of a displacement: the step that takes x to the constraints, to the first order.
  [[nodiscard]] DeviceVector gap(const DeviceVector& x, const DeviceVector& fixed);
  /// x + length × step, along the constraints in place of their tangent.
  [[nodiscard]] DeviceVector moved(const DeviceVector& x, double length, const DeviceVector& step);
  /// `fixed`, less the g whose constraints x meets.
  [[nodiscard]] DeviceVector way_to(const DeviceVector& x, const DeviceVector& fixed);
  /// Keeps the free entries of x, and gives the others the values that meet the constraints.
  [[nodiscard]] DeviceVector onto_constraints(const DeviceVector& x, const DeviceVector& fixed);
  /// The trial's residual, as Constraints::pass_to_supports() needs it.
  [[nodiscard]] DeviceVector with_lever_forces(DeviceVector residual);

  // Solves with the tangent. They throw unless they converge.

  /// The Δ with tangent × Δ = force at the free entries, which brings u + Δ to the supports' present values.
  [[nodiscard]] DeviceVector increment(const DeviceVector& u, DeviceVector force);
  /// The Δ that brings u + Δ to these fixed values instead.
  [[nodiscard]] DeviceVector increment(const DeviceVector& u, DeviceVector force, const DeviceVector& fixed);
  /// The increment from u = 0 under the load.
  [[nodiscard]] DeviceVector response_to_load();
  /// Runs an iteration of the caller's with the preconditioner, as LinearSolver::iterate() does.
  SolveReport iterate(const Iteration& iteration);
  /// For a nonlinear solid at rest, whose residuals would not show it. Throws if cells can hourglass freely.
  void require_no_hourglassing(const DeviceVector& x);
  /// Runs a solver's work, and adds hourglassing to the causes that its error names.
  void with_likely_cause(const std::function<void()>& work) const;
  /// See LinearSolver.
  std::optional<HandedFactor> take_factor(bool is_needed);

  /// For inexact Newton. Solves tangent × u = force at the free entries, as closely as demanded. The other entries of u
  /// hold their values. Returns whether it converged, and does not throw if it did not.
  [[nodiscard]] bool try_solve(const DeviceVector& force, DeviceVector& u, const Demand& demand);
  /// Of the tangent of the last linearise(), with its remainder.
  [[nodiscard]] Stability stability();
  /// For the rest of the step, the tangent leaves out the stiffness of pressures that pull.
  void lag_pulling_loads() { lags_pull_ = true; }
  [[nodiscard]] bool lags_pulling_loads() const { return lags_pull_; }
  [[nodiscard]] bool has_pulling_loads() const;
  /// The sum of the terms' remainders, for Demand::added. It is empty if none has one.
  [[nodiscard]] LocalProduct remainder() const;

  /// The solves since the step began, or since a procedure last reset this.
  SolveTally tally;

 private:
  /// Gives the state's trial its internal forces, and adds their work since the committed state.
  void keep_internal_forces(const Trial& at);
  void begin_turning();
  /// Drops the tangent if the constraints had to be eliminated again.
  void follow_turn();
  /// The frames at the state's trial, or at a perturbation's base.
  [[nodiscard]] TurningLinks::Pose trial_pose() const;
  /// Lets the moments among these forces work on the rotation vectors.
  [[nodiscard]] DeviceVector with_moments(DeviceVector force);
  /// Turns the trial's reactions on the rotation vectors into moments about the fixed axes.
  void reactions_to_moments(std::vector<double>& reactions) const;
  /// Sets Loading::at_turned_nodes for the trial.
  void pass_on_loads();
  /// Throws if the trial breaks an equation that only small rotations make redundant.
  void require_constraints_met();
  void find_freedom(const Terms& terms);
  /// Supports that leave the undeformed body free may hold it where earlier steps have taken it.
  [[nodiscard]] bool may_be_held_once_deformed() const;
  [[nodiscard]] const Restraints& restraints() const { return pinned_ ? *pinned_ : conditions(); }
  [[nodiscard]] bool tangent_serves() const;
  /// Whether the tangent's values will change often enough for multigrid to keep its aggregates and patterns.
  [[nodiscard]] bool expects_refresh() const;
  void drop_tangent();
  void make_tangent();
  /// After a move in time, which may have changed the linear terms' values or the mass factor.
  void follow_with_tangent(bool has_new_values, bool has_new_factor);
  /// Lets the linear terms, or the others, rewrite their blocks.
  Change linearise_terms(const Trial& at, bool are_linear);
  /// Calls work(trial), with the ghosts' values set.
  void with_trial(const DeviceVector& x, const DeviceVector* rate, const std::function<void(const Trial&)>& work);
  /// Brings the solver up to date with the tangent's values.
  void refresh_solver();
  DeviceVector product(ConstrainedMatrix::Part part, const DeviceVector& x);
  void solve(const DeviceVector& load, DeviceVector& u);

  const RunContext* context_;
  const Body* body_;
  Unknowns unknowns_;
  std::optional<double> body_size_;  // from its first use

  // Of the step.
  const Step* step_ = nullptr;
  State* state_ = nullptr;
  std::optional<QuietReporter> quiet_;
  std::optional<Loading> loading_;  // at one address, since the terms outlive a step with the tangent
  double mass_factor_ = 0;
  IncrementInput increment_;
  bool lags_pull_ = false;
  Freedom freedom_;
  std::string last_freedom_warning_;
  std::optional<Restraints> pinned_;                       // with a pin for each free motion, if there are any
  std::optional<DeviceVector> changed_load_, prescribed_;  // f and g at the present time, from their first use
  std::optional<TurningLinks> turning_;
  TurningLinks::Pose pose_;  // at which the tangent has its links

  Terms terms_;
  std::unique_ptr<ElementSystem> system_;
  std::unique_ptr<LinearSolver> solver_;
  Change unheard_ = Change::none;  // what the solver must redo at its next refresh
  // What the tangent was made from, if a later step may use it.
  std::optional<Restraints> tangent_restraints_;
  std::shared_ptr<const CellTemperatures> tangent_temperatures_;
};

}  // namespace tessera
