#include "solvers/steady_solver.hpp"

#include "solvers/eigen/modes.hpp"
#include "solvers/hourglass.hpp"
#include "solvers/supports.hpp"

namespace tessera {

void SteadySolver::begin(const Body& body, const Step& step, const History& history) {
  body_ = &body;
  step_ = &step;
  reporter_->timed(Phase::assemble, [&] {
    conditions_ = make_conditions(body, step, *reporter_, history);
    const std::optional<std::string> motion = free_motion(body, conditions_);
    is_free_ = motion.has_value();
    if (!motion) return;
    if (step.type != StepType::modal) throw Error(Status::no_solution, body.model.origin_of(step) + ": " + *motion);
    reporter_->note("the model can move freely, so its lowest frequencies are 0");
  });
}

SteadySolver::Outcome SteadySolver::solve(const LoadedState* base, Device device, const SolverOptions& options,
                                          bool is_last) {
  const Body& body = *body_;
  const Step& step = *step_;
  if (solver_ && !solver_->serves(body, conditions_)) solver_.reset();
  if (!solver_) {
    solver_ = reporter_->timed(Phase::assemble, [&] {
      return std::make_unique<StepSolver>(body, conditions_, is_free_, device, options, *reporter_);
    });
  }
  Solution solution;
  Modeset found;
  if (step.type == StepType::modal) {
    solution = {std::vector<double>(conditions_.load.size()),
                std::vector<double>(solver_->stiffness().system().owned_size())};
  } else {
    found.report = solver_->solve(conditions_, solution, *reporter_);
    require_no_hourglassing(body, *conditions_.warming, solution.values, body.model.origin_of(step));
  }
  if (step.has_modes()) {
    found = find_modes(body, step, conditions_, *solver_, {&step, conditions_.warming, solution.values}, base,
                       options.rtol, *reporter_);
  }
  if (is_last) solver_.reset();

  StepResult result = reporter_->timed(Phase::recover, [&] {
    StepResult made =
        step.type == StepType::modal ? StepResult() : postprocess(body, step, conditions_, *probes_, solution);
    add_mode_shapes(body, *probes_, found.shapes, made);
    return made;
  });
  result.solve = found.report;
  result.type = step.type;
  result.modes = found.modes;
  result.total_masses = found.total_masses;
  return {std::move(result), std::move(solution), std::move(found.shapes)};
}

}  // namespace tessera
