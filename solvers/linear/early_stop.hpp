#pragma once

#include "solvers/linear/iteration_forecast.hpp"
#include "solvers/matrix/constrained_matrix.hpp"
#include "solvers/petsc/petsc.hpp"

namespace tessera {

/// For as long as it lives, it stops conjugate gradients and GMRES where further steps are wasted: at the rounding
/// floor, which their own residual does not see, and when they stall. Conjugate gradients may speed up again, so they
/// are stopped for that only `on_stall`. They are also stopped if the outlook says so. It leaves other methods alone.
class EarlyStop {
 public:
  /// The reason that it gives for a stall. Neither method has another use for it.
  static constexpr KSPConvergedReason stalled = KSP_DIVERGED_BREAKDOWN_BICG;

  EarlyStop(KSP ksp, const ConstrainedMatrix& stiffness, bool on_stall, const Outlook& outlook);
  EarlyStop(const EarlyStop&) = delete;
  EarlyStop& operator=(const EarlyStop&) = delete;
  ~EarlyStop();

 private:
  static PetscErrorCode test(KSP ksp, PetscInt iteration, double norm, KSPConvergedReason* reason, void* context);
  [[nodiscard]] bool is_at_floor(PetscInt iteration, double norm);
  [[nodiscard]] bool has_stalled(PetscInt iteration, double norm);
  [[nodiscard]] bool is_too_slow(PetscInt iteration, double norm);

  /// Never called: it names the type of a test's destructor, which differs between PETSc's versions.
  template <class Test, class Destroy>
  static Destroy destroyer_of(PetscErrorCode (*)(KSP, Test, void*, Destroy));

  const ConstrainedMatrix* stiffness_;
  bool on_stall_;
  IterationForecast forecast_;
  double target_ = 0;        // of the norm, in this round
  bool sees_floor_ = false;  // the method's norm is that of the plain residual
  double least_gain_ = 1;    // in a window of steps
  KSP ksp_ = nullptr;
  decltype(&test) usual_test_ = nullptr;
  void* usual_context_ = nullptr;
  decltype(destroyer_of(KSPSetConvergenceTest)) usual_destroy_ = nullptr;
  double floor_ = 0;
  double level_ = 0, last_level_ = 0;  // the mean of log ‖r‖ over this window of steps, and the one before
};

}  // namespace tessera
