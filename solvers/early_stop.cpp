#include "solvers/early_stop.hpp"

#include <cmath>
#include <limits>

#include "kernels/vector_kernels.hpp"
#include "solvers/petsc/device_vec.hpp"

namespace tessera {

EarlyStop::EarlyStop(KSP ksp, const Stiffness& stiffness, bool on_stall) : stiffness_(&stiffness), on_stall_(on_stall) {
  PetscBool is_cg = PETSC_FALSE;
  KSPNormType norm{};
  check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(ksp), KSPCG, &is_cg));
  check(KSPGetNormType(ksp, &norm));
  if (is_cg == PETSC_FALSE || norm != KSP_NORM_UNPRECONDITIONED) return;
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
    if (self.is_at_floor(iteration, norm)) {
      *reason = KSP_CONVERGED_ATOL;
    } else if (self.on_stall_ && self.has_stalled(iteration, norm)) {
      *reason = KSP_DIVERGED_ITS;
    }
  });
}

/// Forming A x rounds by about ε ‖D x‖. That changes slowly, so it is measured only now and then.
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

/// The residual rises and falls from step to step, so whole windows are compared.
bool EarlyStop::has_stalled(PetscInt iteration, double norm) {
  constexpr int window = 100;
  constexpr double least_gain = 2.5;  // a window; any slower, and 1e-8 is over 2000 steps away
  if (iteration == 0) level_ = 0;
  level_ += std::log(norm) / window;
  if ((iteration + 1) % window != 0) return false;
  const bool stalled = iteration > window && level_ > last_level_ - std::log(least_gain);
  last_level_ = std::exchange(level_, 0);
  return stalled;
}

}  // namespace tessera
