#include "solvers/analysis.hpp"

#include <algorithm>
#include <utility>

#include "kernels/for_each.hpp"
#include "kernels/threads.hpp"
#include "solvers/postprocess.hpp"
#include "solvers/supports.hpp"

namespace tessera {
namespace {

Conditions checked_conditions(const Body& body, const Step& step, Reporter& reporter) {
  Conditions conditions = make_conditions(body, step, reporter);
  require_supported(body, conditions);
  const auto is_zero = [](double value) { return value == 0; };
  if (!body.mesh.comm.any(!std::ranges::all_of(conditions.load, is_zero) ||
                          !std::ranges::all_of(conditions.values, is_zero))) {
    reporter.warn(body.model.origin + ": there is no load, and every fixed value is 0");
  }
  return conditions;
}

/// Adds the ghosts' values, and the reactions K u - f at the fixed entries.
Solution complete(Stiffness& stiffness, const Conditions& conditions, const Buffer<double>& u) {
  const ElementSystem& system = stiffness.system();
  Solution solution;
  run_side_by_side(
      {[&] { solution.values.resize(system.local_size()); }, [&] { solution.reactions.resize(system.owned_size()); }});
  system.device.transfer(solution.values.data(), u.data(), u.bytes());
  system.layout.update_ghosts(solution.values, system.width);

  const Buffer<Count>& fixed = stiffness.fixed_entries();
  const Buffer<double> forces = stiffness.forces(u);
  Buffer<double> at_fixed(system.device, fixed.size());
  for_each(system.device, fixed.size(), Gather<double>{at_fixed.data(), forces.data(), index_array(fixed.data()), 1});
  const std::vector<Count> entries = fixed.download();
  const std::vector<double> values = at_fixed.download();
  for (std::size_t k = 0; k < entries.size(); ++k)
    solution.reactions[entries[k]] = values[k] - conditions.load[entries[k]];
  return solution;
}

StepResult solve_static(const Body& body, const Step& step, const std::vector<Location>& probes, Device device,
                        const SolverOptions& options, Reporter& reporter) {
  const auto assembling = [&](const auto& work) { return reporter.timed(Phase::assemble, work); };
  const Conditions conditions = assembling([&] { return checked_conditions(body, step, reporter); });
  const ElementSystem system = assembling([&] { return make_element_system(device, body, conditions); });
  Stiffness stiffness = assembling([&] { return Stiffness(system, options.form); });

  const auto owned = [&](std::span<const double> all) {
    return assembling([&] { return Buffer<double>(device, all.first(system.owned_size())); });
  };
  Buffer<double> u = owned(conditions.values);
  const SolveReport report = LinearSolver(stiffness, stiffness, options, reporter).solve(owned(conditions.load), u);
  StepResult result = reporter.timed(
      Phase::recover, [&] { return postprocess(body, step, conditions, probes, complete(stiffness, conditions, u)); });
  result.solve = report;
  return result;
}

}  // namespace

std::vector<StepResult> analyse(const Body& body, Device device, const SolverOptions& options, Reporter& reporter) {
  const auto probes = reporter.timed(Phase::recover, [&] { return locate_probes(body, reporter); });
  std::vector<StepResult> results;
  results.reserve(body.model.steps.size());
  for (const Step& step : body.model.steps)
    results.push_back(solve_static(body, step, probes, device, options, reporter));
  return results;
}

void check_model(const Body& body, Reporter& reporter) {
  locate_probes(body, reporter);
  for (const Step& step : body.model.steps) checked_conditions(body, step, reporter);
}

}  // namespace tessera
