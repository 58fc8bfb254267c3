// Between a solver and the caller's PETSc objects.
#include <tessera/petsc.h>

#include "solvers/petsc/shell.hpp"
#include "src/api/solver.hpp"

using namespace tessera;

namespace {

/// A shell object's context.
struct Shell {
  tessera_solver* solver;
  tessera_solver::Map map;
  std::vector<Global> nodes;
};

std::unique_ptr<Shell> make_shell(tessera_solver* solver, tessera_solver::Map map, PetscInt count,
                                  const PetscInt* nodes, const void* object) {
  auto shell = std::make_unique<Shell>(Shell{solver, map, {}});
  solver->session.comm().together([&] {
    require(object != nullptr, "the PETSc object is null");
    shell->nodes = read_numbers(sizeof(PetscInt) == 8 ? TESSERA_INT64 : TESSERA_INT32, nodes, count, "nodes");
  });
  return shell;
}

/// A failure becomes a PETSc error, for the caller's own handler.
PetscErrorCode apply(const Shell& shell, Vec x, Vec y) {
  const tessera_status status = shell.solver->session.collective("Tessera's shell", [&] {
    std::vector<double> input;
    shell.solver->session.comm().together([&] {
      PetscInt size = 0;
      const double* values = nullptr;
      check(VecGetLocalSize(x, &size));
      require(size == std::ssize(shell.nodes) * shell.solver->values_each(),
              "the vector's local size is not that of the listed nodes");
      check(VecGetArrayRead(x, &values));
      input.assign(values, values + size);
      check(VecRestoreArrayRead(x, &values));
    });
    const std::vector<double> output = shell.solver->apply(shell.map, shell.nodes, input);
    double* values = nullptr;
    check(VecGetArrayWrite(y, &values));
    std::ranges::copy(output, values);
    check(VecRestoreArrayWrite(y, &values));
  });
  if (status == TESSERA_OK) return PetscErrorCode{};
  SETERRQ(PetscObjectComm(reinterpret_cast<PetscObject>(x)), PETSC_ERR_LIB, "%s", tessera_last_error());
}

Shell* shell_of(Mat matrix) {
  Shell* shell = nullptr;
  static_cast<void>(MatShellGetContext(matrix, static_cast<void*>(&shell)));
  return shell;
}

Shell* shell_of(PC pc) {
  Shell* shell = nullptr;
  static_cast<void>(PCShellGetContext(pc, static_cast<void*>(&shell)));
  return shell;
}

template <class Object>
PetscErrorCode apply_shell(Object object, Vec x, Vec y) {
  return apply(*shell_of(object), x, y);
}

template <class Object>
PetscErrorCode destroy_shell(Object object) {
  delete shell_of(object);
  return PetscErrorCode{};
}

void add_own_rows(tessera_solver& solver, Mat matrix) {
  require(matrix != nullptr, "the Mat is null");
  PetscInt first = 0, last = 0, rows = 0, all_columns = 0;
  check(MatGetSize(matrix, &rows, &all_columns), Status::bad_input);
  require(rows == all_columns && rows % solver.width() == 0,
          "the Mat must be square, with unknowns_per_node rows for each node");
  check(MatGetOwnershipRange(matrix, &first, &last), Status::bad_input);
  std::vector<Global> offsets{0}, columns;
  std::vector<double> values;
  for (PetscInt row = first; row < last; ++row) {
    PetscInt length = 0;
    const PetscInt* indices = nullptr;
    const double* entries = nullptr;
    check(MatGetRow(matrix, row, &length, &indices, &entries), Status::bad_input);
    columns.insert(columns.end(), indices, indices + length);
    values.insert(values.end(), entries, entries + length);
    offsets.push_back(std::ssize(columns));
    check(MatRestoreRow(matrix, row, &length, &indices, &entries));
  }
  solver.add_rows(first, offsets, columns, values, 0);
}

}  // namespace

tessera_status tessera_solver_add_petsc_matrix(tessera_solver* solver, Mat matrix) {
  if (solver == nullptr) return no_handle(__func__);
  return solver->session.collective(__func__, [&] {
    solver->session.comm().together([&] {
      PetscBool is_half = PETSC_FALSE;
      if (matrix != nullptr)
        check(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(matrix), &is_half, MATSEQSBAIJ, MATMPISBAIJ, ""));
      require(is_half == PETSC_FALSE, "an SBAIJ Mat holds only half of its rows; convert it to AIJ");
      add_own_rows(*solver, matrix);
    });
  });
}

tessera_status tessera_solver_create_petsc_matrix(tessera_solver* solver, PetscInt count, const PetscInt* nodes,
                                                  Mat* matrix) {
  if (solver == nullptr) return no_handle(__func__);
  return solver->session.collective(__func__, [&] {
    auto shell = make_shell(solver, tessera_solver::Map::matrix, count, nodes, static_cast<void*>(matrix));
    const PetscInt size = count * solver->values_each();
    OwnedMat made;
    check(MatCreateShell(solver->session.comm().get(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, shell.get(),
                         made.put()));
    set_operation(made, MATOP_MULT, apply_shell<Mat>);
    set_operation(made, MATOP_DESTROY, destroy_shell<Mat>);
    static_cast<void>(shell.release());  // NOLINT(bugprone-unused-return-value): the Mat owns it
    *matrix = made.release();
  });
}

tessera_status tessera_solver_set_petsc_preconditioner(tessera_solver* solver, PetscInt count, const PetscInt* nodes,
                                                       PC pc) {
  if (solver == nullptr) return no_handle(__func__);
  return solver->session.collective(__func__, [&] {
    auto shell = make_shell(solver, tessera_solver::Map::preconditioner, count, nodes, pc);
    check(PCSetType(pc, PCNONE));  // frees the context of any shell before
    check(PCSetType(pc, PCSHELL));
    check(PCShellSetName(pc, "Tessera multigrid"));
    check(PCShellSetApply(pc, apply_shell<PC>));
    check(PCShellSetApplyTranspose(pc, apply_shell<PC>));
    check(PCShellSetDestroy(pc, destroy_shell<PC>));
    check(PCShellSetContext(pc, shell.release()));
  });
}
