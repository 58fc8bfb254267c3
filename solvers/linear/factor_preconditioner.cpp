#include "solvers/linear/factor_preconditioner.hpp"

#include <fmt/format.h>

#include "kernels/algebra/vector_kernels.hpp"

namespace tessera {
namespace {

/// Collective.
Error zero_pivot_error(const ElementSystem& system, Global unknown) {
  const Count entry = unknown - system.layout.first() * system.width;
  std::string name = fmt::format("unknown {}", unknown);
  if (system.name_of_entry && entry >= 0 && entry < system.owned_size()) name = system.name_of_entry(entry);
  system.layout.comm().broadcast(name, system.layout.owner_of(unknown / system.width));
  return {Status::no_solution,
          fmt::format("the matrix is singular to double precision: it has a zero pivot at {}. Look there for a part "
                      "that nothing holds, or only a hinge or a far softer part, or for a very slender one",
                      name)};
}

/// A force at the pivot gives the motion that goes with it. The factor says how much work that takes, and the strains
/// say how much it truly does.
bool is_rounding(const WeakestPivot& pivot, RootFactor& factor, const ElementSystem& system, Operator& product) {
  const Count size = system.owned_size(), entry = pivot.unknown - system.layout.first() * system.width;
  Buffer<double> force = zeros<double>(system.device, size), motion(system.device, size);
  if (entry >= 0 && entry < size) for_each(system.device, 1, Fill{force.data() + entry, 1});
  const auto work = [&] {
    return system.layout.comm().sum(sum_over(system.device, size, DotTerm{force.data(), motion.data()}));
  };
  factor.apply(force.data(), motion.data());
  const double of_factor = work();
  product.apply(motion.data(), force.data());
  return !(work() > 1e-4 * of_factor);
}

}  // namespace

void require_sound_pivots(RootFactor& factor, const Pivots& pivots, const ElementSystem& system, Operator* product) {
  const bool can_tell = product != nullptr && !system.may_be_indefinite();
  if ((can_tell ? pivots.weak : pivots.zero) == 0) return;
  const WeakestPivot weakest = factor.weakest_pivot();
  if (!can_tell || is_rounding(weakest, factor, system, *product)) throw zero_pivot_error(system, weakest.unknown);
}

FactorPreconditioner::FactorPreconditioner(const ConstrainedMatrix& matrix, FactorProspect& prospect, Operator* product)
    : matrix_(&matrix), prospect_(&prospect), product_(product) {
  const ElementSystem& system = matrix.system();
  factor_ = std::make_unique<RootFactor>(system.device, system.layout, system.width, prospect.plan());
  eliminate();
}

void FactorPreconditioner::apply(const double* x, double* y) {
  factor_->apply(x, y);
  const Buffer<Count>& fixed = matrix_->fixed_entries();
  for_each(matrix_->system().device, fixed.size(), ScaleListed{y, x, matrix_->diagonal().data(), fixed.data(), true});
}

std::optional<Freshness> FactorPreconditioner::refresh(Freshness /*least*/) {
  eliminate();
  return Freshness::as_new;
}

std::optional<Error> FactorPreconditioner::zero_pivot() const {
  if (pivots_.zero == 0) return std::nullopt;
  return zero_pivot_error(matrix_->system(), factor_->weakest_pivot().unknown);
}

void FactorPreconditioner::eliminate() {
  const ElementSystem& system = matrix_->system();
  const PivotRule rule = system.may_be_indefinite() ? PivotRule::indefinite : PivotRule::definite;
  pivots_ = factor_->factor(prospect_->matrix(), rule, system.fixed.data());
  require_sound_pivots(*factor_, pivots_, system, product_);
}

}  // namespace tessera
