/* An assembled matrix, as distributed CSR rows: the five-point Laplacian on the inner points of a grid.
 *
 *   mpirun -n 2 tessera-example-rows
 *
 * u = x (1 - x) y (1 - y) is zero on the edge, and second differences are exact for it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tessera/tessera.h>

enum { side = 100, points = side * side };
static const double h = 1.0 / (side + 1);

static double parabola(int i) { return (i + 1) * h * (1 - (i + 1) * h); }

static void check(tessera_status status) {
  if (status == TESSERA_OK) return;
  fprintf(stderr, "%s\n", tessera_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(void) {
  static int rows[points], offsets[points + 1], columns[5 * points];
  static double values[5 * points], loads[points], u[points];
  int rank, ranks;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = rank * points / ranks, count = (rank + 1) * points / ranks - first;

  int entries = 0;
  for (int k = 0; k < count; ++k) {
    const int row = first + k, i = row % side, j = row / side;
    const int stencil[5] = {row - side, row - 1, row, row + 1, row + side};
    const int is_inside[5] = {j > 0, i > 0, 1, i + 1 < side, j + 1 < side};
    for (int s = 0; s < 5; ++s) {
      if (!is_inside[s]) continue;
      columns[entries] = stencil[s];
      values[entries++] = stencil[s] == row ? 4 : -1;
    }
    offsets[k + 1] = entries;
    rows[k] = row;
    loads[k] = 2 * h * h * (parabola(i) + parabola(j));
  }

  tessera_solver* solver;
  tessera_report report;
  check(tessera_solver_create(MPI_COMM_WORLD, 1, "rtol=1e-10", &solver));
  check(tessera_solver_add_rows(solver, first, count, 0, TESSERA_INT32, offsets, columns, values));
  check(tessera_solver_add_loads(solver, count, TESSERA_INT32, rows, loads));
  check(tessera_solver_solve(solver));
  check(tessera_solver_get_solution(solver, count, TESSERA_INT32, rows, u));
  check(tessera_solver_get_report(solver, &report));
  tessera_solver_destroy(solver);

  int wrong = 0;
  for (int k = 0; k < count; ++k) wrong += !(fabs(u[k] - parabola(rows[k] % side) * parabola(rows[k] / side)) < 1e-9);
  printf("Rank %d: %d wrong values of %d, after %d iterations\n", rank, wrong, count, report.iterations);
  MPI_Finalize();
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
