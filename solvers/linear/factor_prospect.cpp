#include "solvers/linear/factor_prospect.hpp"

#include <limits>
#include <utility>

#include "solvers/direct/factor_estimate.hpp"

namespace tessera {

FactorProspect::FactorProspect(const ElementSystem& system, const SolverCosts& costs, double modes)
    : system_(&system),
      costs_(&costs),
      bytes_beside_(costs.bytes_beside_factor(modes)),
      size_(least_factor_size(system)) {}

double FactorProspect::time_for(const FactorWork& work) const {
  if (place_ == FactorPlace::nowhere) return std::numeric_limits<double>::infinity();
  const bool needs_ordering = !plan_ || place_ == FactorPlace::hosts;
  return (needs_ordering ? costs_->ordering() : 0) + work.factorisations * costs_->factorisation(size_, place_) +
         work.substitutions * costs_->substitution(size_, place_) + work.products * costs_->product();
}

std::optional<double> FactorProspect::time_if_under(double seconds, const FactorWork& work) {
  if (!plan_ && !is_estimated_ && time_for(work) < seconds) {
    size_ = estimate_factor_size(*system_);
    place_ = std::max(place_for(whole_size(), system_->device, system_->layout.comm()), first_place_);
    is_estimated_ = true;
  }
  if (!plan_ && time_for(work) < seconds) {
    try {
      plan();
    } catch (const Error& error) {
      if (error.status() != Status::out_of_resource) throw;
      assembly_.reset();
      rule_out_before(FactorPlace::nowhere);
    }
  }
  if (time_for(work) < seconds) return time_for(work);
  drop_matrix();
  return std::nullopt;
}

const RootPlan& FactorProspect::plan() {
  if (plan_) return *plan_;
  assembly_ = std::make_unique<SystemMatrix>(*system_);
  auto [matrix, found] = assembly_->assemble_and_plan();
  matrix_ = std::move(matrix);
  size_ = found.size;
  place_ = std::max(place_for(whole_size(), system_->device, system_->layout.comm()), first_place_);
  return plan_.emplace(std::move(found));
}

FactorPlace FactorProspect::place() {
  plan();
  return place_;
}

DistributedMatrix FactorProspect::matrix() {
  plan();
  DistributedMatrix current = matrix_ ? std::move(*matrix_) : assembly_->assemble();
  matrix_.reset();
  return current;
}

}  // namespace tessera
