// Sparse factorisation on the host, through PETSc. Everything is collective.
#pragma once

#include "kernels/device/device.hpp"
#include "solvers/matrix/operator.hpp"
#include "solvers/petsc/petsc.hpp"

namespace tessera {

#if defined(PETSC_HAVE_MUMPS)
inline constexpr bool have_mumps = true;
#else
inline constexpr bool have_mumps = false;
#endif

/// Makes the PC factor its matrix: by MUMPS, or else by PETSc's own code. With that code, every rank factors a whole
/// copy. `type` is PCCHOLESKY or PCLU.
void use_factorisation(PC pc, PCType type, bool with_mumps = have_mumps);

/// Before set_up(), has MUMPS count the negative pivots of a Cholesky factor; after it, tells whether there were any.
void count_negative_pivots(PC pc);
bool has_negative_pivots(PC pc);

/// Sets the PC up, and throws if a factorisation in it failed.
void set_up(PC pc);

/// A matrix's inverse, for device vectors. PETSc options with the prefix -coarse_ configure it.
class DirectInverse final : public Operator {
 public:
  DirectInverse(Device device, Mat matrix, bool with_mumps = have_mumps);
  /// Whatever a PC that is set up for the matrix does.
  DirectInverse(Device device, PC pc, Mat matrix);
  void apply(const double* x, double* y) override;

 private:
  Device device_;
  OwnedPc pc_;
  OwnedVec input_, output_;
};

}  // namespace tessera
