#include "solvers/petsc/direct.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "mesh/parallel/communicator.hpp"
#include "solvers/petsc/option_text.hpp"

namespace tessera {

namespace {

/// MUMPS's INFOG(1), or 0 for another PC.
PetscInt mumps_fault([[maybe_unused]] PC pc) {
  PetscInt fault = 0;
#if defined(PETSC_HAVE_MUMPS)
  MatSolverType package = nullptr;
  check(PCFactorGetMatSolverType(pc, &package));
  if (package == nullptr || std::string_view(package) != MATSOLVERMUMPS) return 0;
  Mat factor = nullptr;
  check(PCFactorGetMatrix(pc, &factor));
  check(MatMumpsGetInfog(factor, 1, &fault));
#endif
  return fault;
}

/// Whether MUMPS failed because its work arrays or its message buffers were too small.
bool lacks_workspace(PetscInt fault) { return std::ranges::count(std::array{-8, -9, -17, -20}, fault) > 0; }

/// MUMPS guesses its workspace before it knows which rank gets which work. If the guess fell short, this triples the
/// margin and readies the PC to factor again.
bool widen_workspace([[maybe_unused]] PC pc) {
#if defined(PETSC_HAVE_MUMPS)
  if (!lacks_workspace(mumps_fault(pc))) return false;
  Mat factor = nullptr;
  PetscInt margin = 0, root_choice = 0;
  check(PCFactorGetMatrix(pc, &factor));
  check(MatMumpsGetIcntl(factor, 14, &margin));
  check(MatMumpsGetIcntl(factor, 13, &root_choice));

  // PETSc does not factor again with a MUMPS object that has failed.
  OwnedMat matrix, assembled;
  check(PCGetOperators(pc, matrix.put(), assembled.put()));
  for (Mat kept : {Mat{matrix}, Mat{assembled}}) check(PetscObjectReference(reinterpret_cast<PetscObject>(kept)));
  check(PCReset(pc));
  check(PCSetFailedReason(pc, PC_NOERROR));
  check(PCSetOperators(pc, matrix, assembled));
  check(PCFactorSetUpMatSolverType(pc));
  check(PCFactorGetMatrix(pc, &factor));
  check(MatMumpsSetIcntl(factor, 13, root_choice));
  check(MatMumpsSetIcntl(factor, 14, 3 * std::max<PetscInt>(margin, 20)));
  return true;
#else
  return false;
#endif
}

}  // namespace

void use_factorisation(PC pc, PCType type, bool with_mumps) {
  if (!with_mumps && Communicator(PetscObjectComm(reinterpret_cast<PetscObject>(pc))).size() > 1) {
    KSP whole = nullptr;
    check(PCSetType(pc, PCREDUNDANT));
    check(PCRedundantGetKSP(pc, &whole));
    check(KSPGetPC(whole, &pc));
  }
  check(PCSetType(pc, type));
  check(with_mumps ? PCFactorSetMatSolverType(pc, MATSOLVERMUMPS) : PCFactorSetMatOrderingType(pc, MATORDERINGND));
}

void count_negative_pivots([[maybe_unused]] PC pc) {
#if defined(PETSC_HAVE_MUMPS)
  Mat factor = nullptr;
  check(PCFactorSetUpMatSolverType(pc));
  check(PCFactorGetMatrix(pc, &factor));
  check(MatMumpsSetIcntl(factor, 13, 1));  // ScaLAPACK would leave the root's pivots uncounted
#endif
}

bool has_negative_pivots([[maybe_unused]] PC pc) {
  PetscInt negative = 0;
#if defined(PETSC_HAVE_MUMPS)
  Mat factor = nullptr;
  check(PCFactorGetMatrix(pc, &factor));
  check(MatMumpsGetInfog(factor, 12, &negative));
#endif
  return negative > 0;
}

void set_up(PC pc) {
  check(PCSetUp(pc), Status::bad_input);
  for (int retry = 0; retry < 5 && widen_workspace(pc); ++retry) check(PCSetUp(pc), Status::bad_input);
  PCFailedReason reason = PC_NOERROR;
  check(PCGetFailedReason(pc, &reason));
  const Communicator comm(PetscObjectComm(reinterpret_cast<PetscObject>(pc)));
  constexpr PetscInt over_its_limit = -19;  // of ICNTL(23). PETSc does not count this, or the buffers, as memory
  const PetscInt fault = mumps_fault(pc);
  if (comm.any(reason == PC_FACTOR_OUTMEMORY || lacks_workspace(fault) || fault == over_its_limit)) {
    throw Error(Status::out_of_resource,
                "the factorisation ran out of memory; use " + option_text("solver", "multigrid") + ", or more nodes");
  }
  if (comm.any(reason != PC_NOERROR)) {
    throw Error(Status::no_solution,
                "the factorisation met a zero or negative pivot, so the model is singular to double precision. Look "
                "for a part that only a far softer one holds");
  }
}

DirectInverse::DirectInverse(Device device, Mat matrix, bool with_mumps) : device_(device) {
  check(PCCreate(PetscObjectComm(reinterpret_cast<PetscObject>(matrix)), pc_.put()));
  check(PCSetOptionsPrefix(pc_, (petsc_prefix() + "coarse_").c_str()));
  check(PCSetOperators(pc_, matrix, matrix));
  use_factorisation(pc_, PCCHOLESKY, with_mumps);
  check(PCSetFromOptions(pc_), Status::bad_input);
  set_up(pc_);
  check(MatCreateVecs(matrix, output_.put(), input_.put()));
}

DirectInverse::DirectInverse(Device device, PC pc, Mat matrix) : device_(device) {
  check(PetscObjectReference(reinterpret_cast<PetscObject>(pc)));
  *pc_.put() = pc;
  check(MatCreateVecs(matrix, output_.put(), input_.put()));
}

void DirectInverse::apply(const double* x, double* y) {
  PetscInt size = 0;
  check(VecGetLocalSize(input_, &size));
  double* input = nullptr;
  check(VecGetArrayWrite(input_, &input));
  device_.transfer(input, x, size * sizeof(double));
  check(VecRestoreArrayWrite(input_, &input));
  check(PCApply(pc_, input_, output_));
  const double* output = nullptr;
  check(VecGetArrayRead(output_, &output));
  device_.transfer(y, output, size * sizeof(double));
  check(VecRestoreArrayRead(output_, &output));
}

}  // namespace tessera
