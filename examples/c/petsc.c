/* A PETSc code that keeps its own KSP, and takes the operator and the preconditioner from Tessera.
 *
 *   mpirun -n 2 tessera-example-petsc [-ksp_monitor]
 *
 * The matrix is the five-point Laplacian. The right-hand side is PETSc's product of it with a known vector. */
#include <tessera/petsc.h>

enum { side = 100, points = side * side };

#define TESSERA_CALL(call) PetscCheck((call) == TESSERA_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", tessera_last_error())

static PetscErrorCode assemble(Mat* matrix) {
  PetscInt first, last;
  PetscFunctionBeginUser;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, points, points, 5, NULL, 4, NULL, matrix));
  PetscCall(MatGetOwnershipRange(*matrix, &first, &last));
  for (PetscInt row = first; row < last; ++row) {
    const PetscInt i = row % side, j = row / side;
    const PetscInt columns[] = {j > 0 ? row - side : -1, i > 0 ? row - 1 : -1, row, i + 1 < side ? row + 1 : -1,
                                j + 1 < side ? row + side : -1};
    const PetscScalar values[] = {-1, -1, 4, -1, -1};
    PetscCall(MatSetValues(*matrix, 1, &row, 5, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

static PetscErrorCode solve(Mat matrix, Vec b, Vec x, PetscInt* iterations) {
  static PetscInt rows[points];
  PetscInt first, last;
  tessera_solver* solver;
  Mat product;
  KSP ksp;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(matrix, &first, &last));
  for (PetscInt row = first; row < last; ++row) rows[row - first] = row;

  TESSERA_CALL(tessera_solver_create(PETSC_COMM_WORLD, 1, NULL, &solver));
  TESSERA_CALL(tessera_solver_add_petsc_matrix(solver, matrix));
  TESSERA_CALL(tessera_solver_create_petsc_matrix(solver, last - first, rows, &product));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, product, product));
  PetscCall(KSPSetType(ksp, KSPFCG));
  PetscCall(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPGetPC(ksp, &pc));
  TESSERA_CALL(tessera_solver_set_petsc_preconditioner(solver, last - first, rows, pc));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&product));
  tessera_solver_destroy(solver);
  PetscFunctionReturn(0);
}

int main(int argc, char** argv) {
  Mat matrix;
  Vec exact, b, x;
  PetscInt iterations = 0;
  PetscReal error;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(assemble(&matrix));
  PetscCall(MatCreateVecs(matrix, &exact, &b));
  PetscCall(VecDuplicate(exact, &x));
  PetscCall(VecSetRandom(exact, NULL));
  PetscCall(MatMult(matrix, exact, b));

  PetscCall(solve(matrix, b, x, &iterations));

  PetscCall(VecAXPY(x, -1, exact));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "The error is %.1e, after %d iterations\n", error, (int)iterations));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&exact));
  PetscCall(MatDestroy(&matrix));
  PetscCall(PetscFinalize());
  /* With no preconditioner it takes about 300 iterations. */
  return error < 1e-7 && iterations < 40 ? EXIT_SUCCESS : EXIT_FAILURE;
}
