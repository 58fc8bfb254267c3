// The C functions of a solver: they check and copy their arguments.
#include <algorithm>

#include "src/api/solver.hpp"

using namespace tessera;

namespace {

constexpr int most_nodes_each = 4096;

tessera_status local(const char* function, tessera_solver* solver, int part, const std::function<void()>& work) {
  return solver != nullptr ? solver->session.local(function, work, part) : no_handle(function);
}

tessera_status collective(const char* function, tessera_solver* solver, const std::function<void()>& work) {
  return solver != nullptr ? solver->session.collective(function, work) : no_handle(function);
}

}  // namespace

tessera_status tessera_solver_create(MPI_Comm comm, int unknowns_per_node, const char* options,
                                     tessera_solver** solver) {
  return create_handle(__func__, solver, comm, unknowns_per_node, options);
}

tessera_status tessera_solver_create_fortran(MPI_Fint comm, int unknowns_per_node, const char* options,
                                             tessera_solver** solver) {
  return tessera_solver_create(from_fortran(comm), unknowns_per_node, options, solver);
}

void tessera_solver_destroy(tessera_solver* solver) {
  if (solver == nullptr || !Session::can_end()) return;
  solver->session.enter([&] { solver->release(); });
  delete solver;
}

int tessera_solver_values_per_number(const tessera_solver* solver) {
  return solver != nullptr ? solver->values_each() : 0;
}

tessera_status tessera_solver_add_elements(tessera_solver* solver, int64_t count, int nodes_each, tessera_type type,
                                           const void* nodes, const double* matrices, const double* loads,
                                           const char* cell_type) {
  return local(__func__, solver, TESSERA_MATRIX, [&] {
    if (array_size(count, 1, "nodes") == 0) return;
    require(nodes_each >= 1 && nodes_each <= most_nodes_each, "nodes_each must be 1 to 4096");
    const Count order = Count{nodes_each} * solver->width();
    require_array(matrices, array_size(count, order * order, "matrices"), "matrices");
    solver->add_elements(read_numbers(type, nodes, count * nodes_each * solver->numbers_each(), "nodes"), nodes_each,
                         read_cell_type(cell_type), matrices,
                         read_values(loads, loads != nullptr ? count * order : 0, "loads"));
  });
}

tessera_status tessera_solver_add_rows(tessera_solver* solver, int64_t first_row, int64_t count, int base,
                                       tessera_type type, const void* offsets, const void* columns,
                                       const double* values) {
  return local(__func__, solver, TESSERA_MATRIX, [&] {
    require(base == 0 || base == 1, "the base must be 0 or 1");
    if (array_size(count, 1, "offsets") == 0) return;
    const auto from_zero = [&](const void* numbers, Count size, const char* name) {
      std::vector<Global> read = read_numbers(type, numbers, size, name);
      for (Global& number : read) number = std::max<Global>(number, -1) - base;
      return read;
    };
    const std::vector<Global> starts = from_zero(offsets, count + 1, "offsets");
    require(starts.front() == 0 && std::ranges::is_sorted(starts),
            "the offsets must ascend from the base. Check their type and base");
    require(first_row < Count{1} << 62, "the first row is too large");
    solver->add_rows(std::max<Global>(first_row, -1) - base, starts, from_zero(columns, starts.back(), "columns"),
                     read_values(values, starts.back(), "values"), base);
  });
}

tessera_status tessera_solver_add_loads(tessera_solver* solver, int64_t count, tessera_type type, const void* nodes,
                                        const double* values) {
  return local(__func__, solver, TESSERA_LOADS, [&] {
    const std::vector<Global> numbers = read_numbers(type, nodes, count, "nodes");
    solver->add_loads(numbers, read_values(values, count * solver->values_each(), "values"));
  });
}

tessera_status tessera_solver_fix(tessera_solver* solver, int64_t count, tessera_type type, const void* nodes,
                                  int unknown, const double* values) {
  return local(__func__, solver, TESSERA_FIXED, [&] {
    const std::vector<Global> numbers = read_numbers(type, nodes, count, "nodes");
    solver->fix(numbers, unknown, read_values(values, values != nullptr ? count : 0, "values"));
  });
}

tessera_status tessera_solver_set_coordinates(tessera_solver* solver, int64_t count, tessera_type type,
                                              const void* nodes, int dimension, const double* coordinates) {
  return local(__func__, solver, 0, [&] {
    const std::vector<Global> numbers =
        read_numbers(type, nodes, array_size(count, solver->numbers_each(), "nodes"), "nodes");
    require(dimension == 2 || dimension == 3, "the dimension must be 2 or 3");
    solver->set_coordinates(numbers, dimension, read_values(coordinates, count * dimension, "coordinates"));
  });
}

tessera_status tessera_solver_clear(tessera_solver* solver, int what) {
  if (solver == nullptr) return no_handle(__func__);
  try {  // whatever has failed before, since this is how a caller recovers
    solver->session.enter([&] { solver->clear(what); });
    return TESSERA_OK;
  } catch (...) {
    return keep_error(__func__);
  }
}

tessera_status tessera_solver_solve(tessera_solver* solver) {
  return collective(__func__, solver, [&] { solver->solve(); });
}

tessera_status tessera_solver_get_solution(tessera_solver* solver, int64_t count, tessera_type type, const void* nodes,
                                           double* values) {
  return collective(__func__, solver, [&] {
    std::vector<Global> numbers;
    solver->session.comm().together([&] {
      numbers = read_numbers(type, nodes, count, "nodes");
      require_array(values, count, "values");
    });
    const std::vector<double> found = solver->solution_at(numbers);
    solver->session.comm().together([&] { copy_anywhere(values, found.data(), found.size() * sizeof(double)); });
  });
}

tessera_status tessera_solver_get_report(const tessera_solver* solver, tessera_report* report) {
  if (solver == nullptr || report == nullptr) return no_handle(__func__);
  *report = solver->report();
  return TESSERA_OK;
}
