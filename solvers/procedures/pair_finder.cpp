#include "solvers/procedures/pair_finder.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/direct/system_matrix.hpp"
#include "solvers/eigen/lobpcg.hpp"
#include "solvers/linear/factor_preconditioner.hpp"

namespace tessera {
namespace {

class AssembledPencil final : public ShiftedFactor {
 public:
  /// W is `sign` times the weight.
  AssembledPencil(const ElementSystem& system, HandedFactor handed, const ScalarMatrix& weight, double sign,
                  const ScalarMatrix* prestress)
      : system_(&system), sign_(sign) {
    std::vector<Connectivity> sides = weight.sides();
    if (prestress != nullptr) std::ranges::copy(prestress->sides(), std::back_inserter(sides));
    SystemMatrix assembly(system, sides);
    const auto add_prestress = [&](BlockMatrix<double>& part) {
      if (prestress != nullptr) prestress->add_to(part);
    };
    auto [matrix, plan] = assembly.assemble_and_plan(add_prestress, handed.plan);
    shifted_ = std::move(matrix);
    weight_ = std::move(assembly.assemble([&](BlockMatrix<double>& part) { weight.add_to(part); }, false).rows.values);
    const Communicator& comm = system.layout.comm();
    comm.together([&] { stiffness_ = converted<double>(shifted_.rows.values); });
    if (comm.any(plan.plan != handed.plan.plan)) handed.factor.reset();
    if (handed.factor && prestress == nullptr && !system.may_be_indefinite()) shift_ = 0;
    factor_ = handed.factor ? std::move(handed.factor)
                            : std::make_unique<RootFactor>(system.device, system.layout, system.width, plan);
  }

  Pivots shift_to(double shift) override {
    if (std::exchange(shift_, shift) == shift) return pivots_;
    Buffer<double>& values = shifted_.rows.values;
    for_each(system_->device, values.size(),
             Combine{values.data(), 1, stiffness_.data(), -sign_ * shift, weight_.data()});
    return pivots_ = factor_->factor(shifted_, PivotRule::indefinite, system_->fixed.data());
  }

  void solve(double* block, int count) override { factor_->solve(block, block, count); }

  [[nodiscard]] RootFactor& factor() { return *factor_; }

 private:
  const ElementSystem* system_;
  double sign_;
  DistributedMatrix shifted_;
  Buffer<double> stiffness_, weight_;  // the values on its pattern
  std::unique_ptr<RootFactor> factor_;
  std::optional<double> shift_;
  Pivots pivots_;
};

}  // namespace

PairFinder::PairFinder(const Pencil& pencil, Problem& problem, ScalarMatrix& weight, ScalarMatrix* prestress)
    : pencil_(&pencil),
      problem_(&problem),
      weight_(&weight),
      prestress_(prestress),
      tolerance_(std::sqrt(problem.context().options.rtol) / 10),  // an eigenvalue's error is about its square
      may_shift_(!pencil.comm.any(problem.remainder() || weight.has_products() ||
                                  (prestress != nullptr && prestress->has_products()))) {
  start_shifts(false);
}

double PairFinder::eigenvalue_of(double level) const {
  return pencil_->is_mass ? std::pow(2 * std::numbers::pi * level, 2) : level;
}

bool PairFinder::start_shifts(bool is_needed) {
  if (!may_shift_) return false;
  std::optional<HandedFactor> handed = problem_->take_factor(is_needed);
  if (!handed) return false;
  handed->report.reused_setup = handed->report.reused_setup && report_.reused_setup;
  report_ = handed->report;
  problem_->reporter().timed(Phase::setup, [&] {
    ConstrainedMatrix& stiffness = problem_->tangent();
    auto assembled = std::make_unique<AssembledPencil>(stiffness.system(), std::move(*handed), *weight_,
                                                       pencil_->is_mass ? 1 : -1, prestress_);
    const double lowest = eigenvalue_of(problem_->step().modes().range.lowest);
    if (!pencil_->is_free && prestress_ == nullptr && !stiffness.system().may_be_indefinite()) {
      const Pivots pivots = assembled->shift_to(0);
      if (pivots.zero + pivots.negative > 0) return;  // the solver's own factor will tell why
      problem_->with_likely_cause(
          [&] { require_sound_pivots(assembled->factor(), pivots, stiffness.system(), &stiffness); });
    }
    factor_ = std::move(assembled);
    shifts_.emplace(*pencil_, *factor_, lowest, tolerance_);
  });
  if (shifts_) {
    problem_->reporter().note("modes: by shift and invert");
  } else {
    give_up_shifts();
  }
  return shifts_.has_value();
}

std::optional<int> PairFinder::count_under(double value) {
  if (!shifts_) return std::nullopt;
  return problem_->reporter().timed(Phase::solve, [&] { return shifts_->count_under(value); });
}

std::optional<int> PairFinder::count_up_to_bound() {
  return count_under(eigenvalue_of(problem_->step().modes().range.highest));
}

bool PairFinder::has_eigenvalue_under(double value) {
  return pairs_.skipped > 0 ? count_under(value).value_or(0) > 0 : pairs_.values.front() < value;
}

const Eigenpairs& PairFinder::find(PairCount count) {
  pairs_ = {};
  while (!(shifts_ ? find_by_shifts(count) : find_by_lobpcg(count))) {
  }
  report_.iterations = lobpcg_iterations_ + (shifts_ ? shifts_->steps() : 0);
  report_.residual = report_.error = pairs_.residuals.empty() ? 0 : std::ranges::max(pairs_.residuals);
  return pairs_;
}

bool PairFinder::find_by_shifts(PairCount count) {
  Reporter& reporter = problem_->reporter();
  if (auto found = reporter.timed(Phase::solve, [&] { return shifts_->find(count, reporter); })) {
    pairs_ = std::move(*found);
    return true;
  }
  give_up_shifts();
  return false;
}

void PairFinder::give_up_shifts() {
  problem_->reporter().note("modes: the factor is too near singular to shift, so no count proves that none is missed");
  shifts_.reset();
  factor_.reset();
  may_shift_ = false;
}

bool PairFinder::find_by_lobpcg(PairCount count) {
  const bool reused_before = report_.reused_setup;
  bool has_given_way = false;
  const auto iteration = [&](Operator& inverse, const Outlook& outlook) {
    has_given_way = may_shift_ && dynamic_cast<FactorPreconditioner*>(&inverse) != nullptr;
    if (has_given_way) return;
    pairs_ = lowest_eigenpairs(*pencil_, inverse, count, tolerance_, outlook, lobpcg_iterations_, problem_->reporter());
  };
  try {
    report_ = problem_->iterate(iteration);
  } catch (const Error& error) {
    if (error.status() != Status::no_solution || !start_shifts(true)) throw;
    return false;
  }
  report_.reused_setup = report_.reused_setup && reused_before;
  const bool is_short = !pencil_->is_mass && std::ssize(pairs_.values) < count.wanted;
  if (!has_given_way) return !is_short || !start_shifts(true);
  may_shift_ = start_shifts(false);
  return false;
}

}  // namespace tessera
