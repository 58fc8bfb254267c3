/* Between a tessera_solver and your own PETSc objects. Start PETSc before you create the solver, on the same
 * communicator as these objects. All three calls are collective. */
#ifndef TESSERA_PETSC_H
#define TESSERA_PETSC_H

#include <petscksp.h>
#include <tessera/tessera.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a square assembled Mat's rows, as tessera_solver_add_rows does with a base of 0. */
tessera_status tessera_solver_add_petsc_matrix(tessera_solver* solver, Mat matrix);

/* Makes a shell Mat that multiplies by the solver's matrix, with the fixed unknowns uncoupled. Its vectors are ordinary
 * ones, whose local entries are the unknowns of these nodes; each node is on one rank's list. The caller destroys it,
 * before the solver. It follows the solver's later values. What non-zero fixed values add to the right-hand side is the
 * caller's to add. */
tessera_status tessera_solver_create_petsc_matrix(tessera_solver* solver, PetscInt count, const PetscInt* nodes,
                                                  Mat* matrix);

/* Makes a PC apply one cycle of the solver's multigrid to such vectors. */
tessera_status tessera_solver_set_petsc_preconditioner(tessera_solver* solver, PetscInt count, const PetscInt* nodes,
                                                       PC pc);

#ifdef __cplusplus
}
#endif

#endif
