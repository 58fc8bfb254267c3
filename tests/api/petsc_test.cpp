#include <tessera/petsc.h>

#include <numeric>

#include "tests/api/caller.hpp"

#define ASSERT_PETSC(call) ASSERT_EQ(static_cast<int>(call), 0)

namespace caller {
namespace {

CALLER_ON_EACH_BACKEND(PetscCalls);

/// The caller's own PETSc, with options that are meant for its own solver.
struct OwnPetsc {
  OwnPetsc() {
    static_cast<void>(PetscInitializeNoArguments());
    static_cast<void>(PetscOptionsInsertString(nullptr, "-pc_type jacobi -ksp_max_it 1 -options_left 0"));
  }
  OwnPetsc(const OwnPetsc&) = delete;
  OwnPetsc& operator=(const OwnPetsc&) = delete;
  ~OwnPetsc() { static_cast<void>(PetscFinalize()); }
};

void assemble(const Square& square, Mat* matrix) {
  const PetscInt size = PetscInt{square.across()} * square.across();
  ASSERT_PETSC(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, size, size, 9, nullptr, 9, nullptr, matrix));
  const std::vector<int> all = square.nodes();
  const std::vector<PetscInt> nodes(all.begin(), all.end());
  const std::vector<double> k = square.matrix();
  for (std::size_t first = 0; first < nodes.size(); first += 4) {
    ASSERT_PETSC(MatSetValues(*matrix, 4, &nodes[first], 4, &nodes[first], k.data(), ADD_VALUES));
  }
  ASSERT_PETSC(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
  ASSERT_PETSC(MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY));
}

TEST_P(PetscCalls, TakeAMatAndServeTheCallersKsp) {
  const OwnPetsc petsc;
  const Square square{.side = 60, .shift = -3};
  const Solver solver = create(1, "solver=multigrid");
  Mat assembled = nullptr, shell = nullptr;
  assemble(square, &assembled);
  ASSERT_OK(tessera_solver_add_petsc_matrix(solver.get(), assembled));

  PetscInt first = 0, last = 0, iterations = 0;
  ASSERT_PETSC(MatGetOwnershipRange(assembled, &first, &last));
  std::vector<PetscInt> nodes(last - first);
  std::iota(nodes.begin(), nodes.end(), first);
  Vec exact = nullptr, b = nullptr, x = nullptr;
  ASSERT_PETSC(MatCreateVecs(assembled, &exact, &b));
  ASSERT_PETSC(VecDuplicate(b, &x));
  double* values = nullptr;
  ASSERT_PETSC(VecGetArray(exact, &values));
  for (const PetscInt node : nodes) values[node - first] = square.exact(static_cast<int>(node), 0);
  ASSERT_PETSC(VecRestoreArray(exact, &values));
  ASSERT_PETSC(MatMult(assembled, exact, b));

  KSP ksp = nullptr;
  PC pc = nullptr;
  ASSERT_OK(tessera_solver_create_petsc_matrix(solver.get(), last - first, nodes.data(), &shell));
  ASSERT_PETSC(KSPCreate(PETSC_COMM_WORLD, &ksp));
  ASSERT_PETSC(KSPSetType(ksp, KSPCG));
  ASSERT_PETSC(KSPSetTolerances(ksp, 1e-11, 0, 1e5, 100));
  ASSERT_PETSC(KSPSetOperators(ksp, shell, shell));
  ASSERT_PETSC(KSPGetPC(ksp, &pc));
  ASSERT_OK(tessera_solver_set_petsc_preconditioner(solver.get(), last - first, nodes.data(), pc));
  ASSERT_PETSC(KSPSolve(ksp, b, x));
  ASSERT_PETSC(KSPGetIterationNumber(ksp, &iterations));
  EXPECT_LE(iterations, 20);
  double error = 0;
  ASSERT_PETSC(VecAXPY(x, -1, exact));
  ASSERT_PETSC(VecNorm(x, NORM_INFINITY, &error));
  EXPECT_LT(error, 1e-8);

  // The solver's own iteration pays no heed to the caller's options.
  ASSERT_PETSC(VecGetArray(b, &values));
  ASSERT_OK(tessera_solver_add_loads(solver.get(), last - first, sizeof(PetscInt) == 8 ? TESSERA_INT64 : TESSERA_INT32,
                                     nodes.data(), values));
  ASSERT_PETSC(VecRestoreArray(b, &values));
  ASSERT_OK(tessera_solver_solve(solver.get()));
  square.expect_exact(solver, 1, [](int node) { return std::int64_t{node}; });
  EXPECT_GE(report_of(solver).levels, 2);

  ASSERT_PETSC(KSPDestroy(&ksp));
  for (Mat* matrix : {&assembled, &shell}) ASSERT_PETSC(MatDestroy(matrix));
  for (Vec* vec : {&exact, &b, &x}) ASSERT_PETSC(VecDestroy(vec));
}

TEST_P(PetscCalls, TheShellKeepsRowsWithPenaltiesCoupled) {
  const OwnPetsc petsc;
  const Solver solver = create(1);
  Mat assembled = nullptr, shell = nullptr;
  assemble({}, &assembled);
  const PetscInt corner = 0;
  ASSERT_PETSC(MatZeroRows(assembled, 1, &corner, 1, nullptr, nullptr));
  ASSERT_OK(tessera_solver_add_petsc_matrix(solver.get(), assembled));
  PetscInt first = 0, last = 0;
  ASSERT_PETSC(MatGetOwnershipRange(assembled, &first, &last));
  std::vector<PetscInt> nodes(last - first);
  std::iota(nodes.begin(), nodes.end(), first);
  ASSERT_OK(tessera_solver_create_petsc_matrix(solver.get(), last - first, nodes.data(), &shell));
  PetscBool is_equal = PETSC_FALSE;
  ASSERT_PETSC(MatMultEqual(assembled, shell, 2, &is_equal));
  EXPECT_EQ(is_equal, PETSC_TRUE);
  for (Mat* matrix : {&assembled, &shell}) ASSERT_PETSC(MatDestroy(matrix));
}

}  // namespace
}  // namespace caller
