#include "solvers/linear/early_stop.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/algebra/vector_kernels.hpp"
#include "solvers/petsc/device_vec.hpp"

namespace tessera {

namespace {

constexpr int window = 100;

}  // namespace

EarlyStop::EarlyStop(KSP ksp, const ConstrainedMatrix& stiffness, bool on_stall, const Outlook& outlook)
    : stiffness_(&stiffness), on_stall_(on_stall), forecast_(outlook) {
  PetscBool is_cg = PETSC_FALSE, is_gmres = PETSC_FALSE;
  KSPNormType norm{};
  PetscInt most_iterations = 0;
  check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(ksp), KSPCG, &is_cg));
  check(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(ksp), &is_gmres, KSPGMRES, KSPFGMRES, ""));
  check(KSPGetNormType(ksp, &norm));
  check(KSPGetTolerances(ksp, nullptr, nullptr, nullptr, &most_iterations));
  if ((is_cg == PETSC_FALSE && is_gmres == PETSC_FALSE) || norm == KSP_NORM_NONE) return;
  on_stall_ = on_stall || is_gmres == PETSC_TRUE;
  sees_floor_ = norm == KSP_NORM_UNPRECONDITIONED;
  // Any slower, and 1e-8 is out of reach.
  least_gain_ = std::pow(1e8, window / std::max<double>(most_iterations, 2000));
  check(KSPGetAndClearConvergenceTest(ksp, &usual_test_, &usual_context_, &usual_destroy_));
  ksp_ = ksp;
  check(KSPSetConvergenceTest(ksp, test, this, nullptr));
}

EarlyStop::~EarlyStop() {
  if (ksp_ != nullptr) static_cast<void>(KSPSetConvergenceTest(ksp_, usual_test_, usual_context_, usual_destroy_));
}

PetscErrorCode EarlyStop::test(KSP ksp, PetscInt iteration, double norm, KSPConvergedReason* reason, void* context) {
  return callback([&] {
    auto& self = *static_cast<EarlyStop*>(context);
    check(self.usual_test_(ksp, iteration, norm, reason, self.usual_context_));
    if (*reason != KSP_CONVERGED_ITERATING) return;
    if (self.sees_floor_ && self.is_at_floor(iteration, norm)) {
      *reason = KSP_CONVERGED_ATOL;
    } else if ((self.on_stall_ && self.has_stalled(iteration, norm)) || self.is_too_slow(iteration, norm)) {
      *reason = stalled;
    }
  });
}

/// Forming A x rounds by about ε ‖D x‖. That changes slowly, so it is measured only now and then. GMRES
/// updates x only when it restarts, which is often enough.
bool EarlyStop::is_at_floor(PetscInt iteration, double norm) {
  if (iteration == 0) {
    floor_ = 0;
  } else if (iteration % 16 == 0) {
    const ElementSystem& system = stiffness_->system();
    Vec x = nullptr;
    check(KSPGetSolution(ksp_, &x));
    const ProductSquareTerm term{DeviceArray(system.device, x).data(), stiffness_->diagonal().data()};
    floor_ = 4 * std::numeric_limits<double>::epsilon() *
             std::sqrt(system.layout.comm().sum(sum_over(system.device, system.owned_size(), term)));
  }
  return norm <= floor_;
}

bool EarlyStop::is_too_slow(PetscInt iteration, double norm) {
  if (iteration > 0) return forecast_.should_give_up(norm / std::max(target_, floor_));
  check(KSPGetTolerances(ksp_, &target_, nullptr, nullptr, nullptr));
  target_ *= norm;
  forecast_.restart();
  return false;
}

/// The residual rises and falls from step to step, so whole windows are compared.
bool EarlyStop::has_stalled(PetscInt iteration, double norm) {
  if (iteration == 0) level_ = 0;
  level_ += std::log(norm) / window;
  if ((iteration + 1) % window != 0) return false;
  const bool is_slow = iteration > window && level_ > last_level_ - std::log(least_gain_);
  last_level_ = std::exchange(level_, 0);
  return is_slow;
}

}  // namespace tessera
