// Products and solves with a Problem's tangent and constraints.
#include <algorithm>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/procedures/problem.hpp"
#include "solvers/terms/hourglass.hpp"

namespace tessera {

void Problem::with_likely_cause(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    throw blaming_hourglassing(*body_, error);
  }
}

DeviceVector Problem::product(ConstrainedMatrix::Part part, const DeviceVector& x) {
  refresh_solver();
  DeviceVector y(x.device(), x.size(), Memory::scratch);
  reporter().timed(Phase::solve, [&] { tangent().multiply_part(part, x.data(), y.data()); });
  return y;
}

DeviceVector Problem::stiffness_times(const DeviceVector& x) { return product(ConstrainedMatrix::Part::stiffness, x); }

DeviceVector Problem::mass_times(const DeviceVector& x) { return product(ConstrainedMatrix::Part::mass, x); }

DeviceVector Problem::expanded(const DeviceVector& x) {
  DeviceVector y(x.device(), x.size(), Memory::scratch);
  tangent().expand(x.data(), y.data());
  return y;
}

DeviceVector Problem::reduced(DeviceVector x) {
  tangent().reduce(x.data());
  return x;
}

DeviceVector Problem::mismatch(const DeviceVector& u, const DeviceVector& fixed) {
  DeviceVector y = expanded(u);
  DeviceVector followed = turning_ ? combined(1, fixed) : DeviceVector();
  if (turning_) turning_->follow(pose_, followed);
  for_each(y.device(), y.size(), Combine{y.data(), 1, y.data(), -1, u.data(), 1, (turning_ ? followed : fixed).data()});
  return y;
}

DeviceVector Problem::increment(const DeviceVector& u, DeviceVector force) {
  return increment(u, std::move(force), prescribed());
}

DeviceVector Problem::increment(const DeviceVector& u, DeviceVector force, const DeviceVector& fixed) {
  DeviceVector change = mismatch(u, fixed);
  // Near rest, the forces in links dwarf their sum. Summed afresh in each residual, their rounding would be its floor.
  solve(reduced(with_moments(std::move(force))), change);
  return change;
}

DeviceVector Problem::response_to_load() {
  DeviceVector u = reporter().timed(Phase::assemble, [&] { return loading().prescribed_at(loading().time()); });
  if (turning_) return increment(unknowns_.filled(0), combined(1, load()), u);
  solve(*reporter().timed(Phase::assemble, [&] { return &load(); }), u);
  return u;
}

LocalProduct Problem::remainder() const {
  if (std::ranges::none_of(terms_, [](const auto& term) { return term->has_remainder(); })) return {};
  return [this](const double* x, double* y) {
    for (const auto& term : terms_) term->add_remainder(x, y);
  };
}

bool Problem::try_solve(const DeviceVector& force, DeviceVector& u, const Demand& demand) {
  refresh_solver();
  auto [report, failure] = solver_->try_solve(force, u, demand);
  report.residual = 0;
  report.at_rounding_floor = false;
  tally.add(report);
  return !failure;
}

Stability Problem::stability() {
  refresh_solver();
  return solver_->stability(remainder());
}

void Problem::solve(const DeviceVector& load, DeviceVector& u) {
  refresh_solver();
  const auto [report, failure] = solver_->try_solve(load, u, {.added = remainder()});
  if (failure) throw blaming_hourglassing(*body_, *failure);
  tally.add(report);
  // A residual that rounding keeps large says that the load is mostly rounding, which a singular matrix can meet.
  const bool is_doubtful = report.at_rounding_floor && report.residual > 0.01;
  if (is_doubtful || !freedom_.is_known || std::ranges::any_of(body_->sets, &CellSet::may_hourglass))
    with_likely_cause([&] { solver_->require_regular(); });
}

void Problem::require_no_hourglassing(const DeviceVector& x) {
  if (std::ranges::none_of(body_->sets, &CellSet::may_hourglass)) return;
  static_cast<void>(residual(x));
  linearise(x, nullptr);
  refresh_solver();
  with_likely_cause([&] { solver_->require_regular(); });
}

std::optional<HandedFactor> Problem::take_factor(bool is_needed) {
  refresh_solver();
  return solver_->take_factor(is_needed);
}

SolveReport Problem::iterate(const Iteration& iteration) {
  refresh_solver();
  SolveReport report;
  with_likely_cause([&] { report = solver_->iterate(iteration); });
  return report;
}

}  // namespace tessera
