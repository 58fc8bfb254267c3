! The calls of the solver on Fortran arrays, whose integers have the kind index_kind.
  use, intrinsic :: iso_c_binding, only: c_double
  use tessera_host_views
  use tessera_solver_calls
  implicit none
  private
  public :: tessera_add_elements, tessera_add_rows, tessera_add_loads, tessera_fix, tessera_set_coordinates, &
            tessera_get_solution

  interface tessera_add_elements
    module procedure add_element, add_elements
  end interface
  interface tessera_add_rows
    module procedure add_rows
  end interface
  interface tessera_add_loads
    module procedure add_loads_flat, add_loads_by_node, add_loads_by_column
  end interface
  interface tessera_fix
    module procedure fix_nodes, fix_node
  end interface
  interface tessera_set_coordinates
    module procedure set_coordinates, set_coordinates_of_equations
  end interface
  interface tessera_get_solution
    module procedure get_solution_flat, get_solution_by_node, get_solution_by_column
  end interface

contains

  subroutine add_element(solver, nodes, matrices, status, loads, cell_type)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(in), contiguous, target :: matrices(:, :)
    integer, intent(out) :: status
    real(c_double), intent(in), contiguous, target, optional :: loads(:)
    character(*), intent(in), optional :: cell_type
    if (present(loads)) then
      call tessera_add_elements(solver, tessera_view(nodes), tessera_view(matrices), status, tessera_view(loads), &
                                cell_type)
    else
      call tessera_add_elements(solver, tessera_view(nodes), tessera_view(matrices), status, cell_type=cell_type)
    end if
  end subroutine

  subroutine add_elements(solver, nodes, matrices, status, loads, cell_type)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
    real(c_double), intent(in), contiguous, target :: matrices(:, :, :)
    integer, intent(out) :: status
    real(c_double), intent(in), contiguous, target, optional :: loads(:, :)
    character(*), intent(in), optional :: cell_type
    if (present(loads)) then
      call tessera_add_elements(solver, tessera_view(nodes), tessera_view(matrices), status, tessera_view(loads), &
                                cell_type)
    else
      call tessera_add_elements(solver, tessera_view(nodes), tessera_view(matrices), status, cell_type=cell_type)
    end if
  end subroutine

  subroutine add_rows(solver, first_row, offsets, columns, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in) :: first_row
    integer(index_kind), intent(in), contiguous, target :: offsets(:), columns(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(out) :: status
    call tessera_add_rows(solver, first_row, tessera_view(offsets), tessera_view(columns), tessera_view(values), status)
  end subroutine

  subroutine add_loads_flat(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(out) :: status
    call tessera_add_loads(solver, tessera_view(nodes), tessera_view(values), status)
  end subroutine

  subroutine add_loads_by_node(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(in), contiguous, target :: values(:, :)
    integer, intent(out) :: status
    call tessera_add_loads(solver, tessera_view(nodes), tessera_view(values), status)
  end subroutine

  subroutine add_loads_by_column(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
    real(c_double), intent(in), contiguous, target :: values(:, :)
    integer, intent(out) :: status
    call tessera_add_loads(solver, tessera_view(nodes), tessera_view(values), status)
  end subroutine

  subroutine fix_nodes(solver, nodes, unknown, status, values)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    integer, intent(in) :: unknown
    integer, intent(out) :: status
    real(c_double), intent(in), contiguous, target, optional :: values(:)
    if (present(values)) then
      call tessera_fix(solver, tessera_view(nodes), unknown, status, tessera_view(values))
    else
      call tessera_fix(solver, tessera_view(nodes), unknown, status)
    end if
  end subroutine

  subroutine fix_node(solver, node, unknown, status, value)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in) :: node
    integer, intent(in) :: unknown
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: value
    real(c_double) :: values(1)
    values = 0
    if (present(value)) values = value
    call fix_nodes(solver, [node], unknown, status, values)
  end subroutine

  subroutine set_coordinates(solver, nodes, coordinates, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(in), contiguous, target :: coordinates(:, :)
    integer, intent(out) :: status
    call tessera_set_coordinates(solver, tessera_view(nodes), tessera_view(coordinates), status)
  end subroutine

  subroutine set_coordinates_of_equations(solver, nodes, coordinates, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
    real(c_double), intent(in), contiguous, target :: coordinates(:, :)
    integer, intent(out) :: status
    call tessera_set_coordinates(solver, tessera_view(nodes), tessera_view(coordinates), status)
  end subroutine

  subroutine get_solution_flat(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(out), contiguous, target :: values(:)
    integer, intent(out) :: status
    call tessera_get_solution(solver, tessera_view(nodes), tessera_view(values), status)
  end subroutine

  subroutine get_solution_by_node(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(out), contiguous, target :: values(:, :)
    integer, intent(out) :: status
    call tessera_get_solution(solver, tessera_view(nodes), tessera_view(values), status)
  end subroutine

  subroutine get_solution_by_column(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
    real(c_double), intent(out), contiguous, target :: values(:, :)
    integer, intent(out) :: status
    call tessera_get_solution(solver, tessera_view(nodes), tessera_view(values), status)
  end subroutine
