! The solver, for element matrices or assembled rows. tessera/tessera.h says what each call does.
module tessera_solver_calls
#ifndef TESSERA_NO_MPI_F08
  use mpi_f08, only: MPI_Comm
#endif
  use tessera_arrays
  use tessera_c_interface
  use tessera_constants
  use tessera_errors
  use tessera_strings
  implicit none
  private
  public :: tessera_solver, tessera_create, tessera_destroy, tessera_add_elements, tessera_add_rows, &
            tessera_add_loads, tessera_fix, tessera_set_coordinates, tessera_clear, tessera_solve, &
            tessera_get_solution, tessera_get_report

  type :: tessera_solver
    type(c_ptr) :: handle = c_null_ptr        ! C's tessera_solver*
    integer, private :: numbers_per_node = 1  ! one node number, or an equation number for each unknown
    integer, private :: values_per_number = 1
  end type

  interface tessera_create
    module procedure create_solver
#ifndef TESSERA_NO_MPI_F08
    module procedure create_solver_f08
#endif
  end interface
  interface tessera_destroy
    module procedure destroy_solver
  end interface
  interface tessera_add_elements
    module procedure add_elements
  end interface
  interface tessera_add_rows
    module procedure add_rows_int32, add_rows_int64
  end interface
  interface tessera_add_loads
    module procedure add_loads
  end interface
  interface tessera_fix
    module procedure fix
  end interface
  interface tessera_set_coordinates
    module procedure set_coordinates
  end interface
  interface tessera_solve
    module procedure solve_system
  end interface
  interface tessera_get_solution
    module procedure get_solution
  end interface
  interface tessera_get_report
    module procedure get_solver_report
  end interface

contains

  subroutine create_solver(solver, comm, unknowns_per_node, status, options)
    type(tessera_solver), intent(out) :: solver
    integer, intent(in) :: comm, unknowns_per_node
    integer, intent(out) :: status
    character(*), intent(in), optional :: options
    call keep(c_solver_create_fortran(int(comm, c_int), int(unknowns_per_node, c_int), to_c(options), solver%handle), &
              status)
    if (status /= TESSERA_OK) return
    solver%values_per_number = c_solver_values_per_number(solver%handle)
    solver%numbers_per_node = unknowns_per_node / solver%values_per_number
  end subroutine

#ifndef TESSERA_NO_MPI_F08
  subroutine create_solver_f08(solver, comm, unknowns_per_node, status, options)
    type(tessera_solver), intent(out) :: solver
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: unknowns_per_node
    integer, intent(out) :: status
    character(*), intent(in), optional :: options
    call create_solver(solver, int(comm%MPI_VAL), unknowns_per_node, status, options)
  end subroutine
#endif

  subroutine destroy_solver(solver)
    type(tessera_solver), intent(inout) :: solver
    call c_solver_destroy(solver%handle)
    solver = tessera_solver()
  end subroutine

  ! nodes(:, e), matrices(:, :, e) and loads(:, e) are element e's.
  subroutine add_elements(solver, nodes, matrices, status, loads, cell_type)
    type(tessera_solver), intent(in) :: solver
    type(tessera_array), intent(in) :: nodes, matrices
    integer, intent(out) :: status
    type(tessera_array), intent(in), optional :: loads
    character(*), intent(in), optional :: cell_type
    character(:), allocatable :: problem
    integer(c_int64_t) :: count, nodes_each, order

    count = nodes%extent(2)
    nodes_each = nodes%extent(1)/solver%numbers_per_node
    order = nodes%extent(1)*solver%values_per_number
    problem = ''
    if (.not. is_index(nodes) .or. .not. has_shape(nodes, [nodes_each*solver%numbers_per_node, count])) then
      problem = 'tessera_add_elements: nodes must have a column of integers for each element, of whole nodes'
    else if (matrices%type /= TESSERA_DOUBLE .or. .not. has_shape(matrices, [order, order, count])) then
      problem = 'tessera_add_elements: each element needs a square matrix of doubles, with a row for each unknown'
    else if (present(loads)) then
      if (loads%type /= TESSERA_DOUBLE .or. .not. has_shape(loads, [order, count])) &
        problem = 'tessera_add_elements: loads must have a double for each row of each matrix'
    end if
    call keep(c_solver_add_elements(solver%handle, count_unless(problem, count), int(nodes_each, c_int), nodes%type, &
                                    nodes%address, matrices%address, tessera_address(loads), to_c(cell_type)), &
              status, problem)
  end subroutine

  ! Row first_row + i - 1 has the entries offsets(i) to offsets(i + 1) - 1 of columns and values.
  subroutine add_rows_int64(solver, first_row, offsets, columns, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(c_int64_t), intent(in) :: first_row
    type(tessera_array), intent(in) :: offsets, columns, values
    integer, intent(out) :: status
    character(:), allocatable :: problem
    problem = ''
    if (.not. is_index(offsets) .or. columns%type /= offsets%type .or. values%type /= TESSERA_DOUBLE) then
      problem = 'tessera_add_rows: offsets and columns must be integers of one kind, and values doubles'
    else if (tessera_size(offsets) == 0) then
      problem = 'tessera_add_rows: offsets must have one entry more than there are rows'
    else if (last_index(offsets) > min(tessera_size(columns), tessera_size(values)) + 1) then
      problem = 'tessera_add_rows: the offsets run past the end of columns or values'
    end if
    call keep(c_solver_add_rows(solver%handle, first_row, count_unless(problem, tessera_size(offsets) - 1), 1_c_int, &
                                offsets%type, offsets%address, columns%address, values%address), status, problem)
  end subroutine

  subroutine add_rows_int32(solver, first_row, offsets, columns, values, status)
    type(tessera_solver), intent(in) :: solver
    integer(c_int32_t), intent(in) :: first_row
    type(tessera_array), intent(in) :: offsets, columns, values
    integer, intent(out) :: status
    call add_rows_int64(solver, int(first_row, c_int64_t), offsets, columns, values, status)
  end subroutine

  subroutine add_loads(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    type(tessera_array), intent(in) :: nodes, values
    integer, intent(out) :: status
    character(:), allocatable :: problem
    problem = ''
    if (.not. has_values_for(nodes, solver%values_per_number, values)) &
      problem = 'tessera_add_loads: values must be doubles, (unknown, node), or one for each equation number'
    call keep(c_solver_add_loads(solver%handle, count_unless(problem, tessera_size(nodes)), nodes%type, &
                                 nodes%address, values%address), status, problem)
  end subroutine

  ! `unknown` counts from 1, and is 1 with equation numbers.
  subroutine fix(solver, nodes, unknown, status, values)
    type(tessera_solver), intent(in) :: solver
    type(tessera_array), intent(in) :: nodes
    integer, intent(in) :: unknown
    integer, intent(out) :: status
    type(tessera_array), intent(in), optional :: values
    character(:), allocatable :: problem
    problem = ''
    if (unknown < 1 .or. unknown > solver%values_per_number) then
      problem = 'tessera_fix: unknown must be from 1 to the unknowns per node, or 1 with equation numbers'
    else if (present(values)) then
      if (.not. has_values_for(nodes, 1, values)) problem = 'tessera_fix: values must have a double for each node'
    end if
    call keep(c_solver_fix(solver%handle, count_unless(problem, tessera_size(nodes)), nodes%type, nodes%address, &
                           int(unknown - 1, c_int), tessera_address(values)), status, problem)
  end subroutine

  subroutine set_coordinates(solver, nodes, coordinates, status)
    type(tessera_solver), intent(in) :: solver
    type(tessera_array), intent(in) :: nodes, coordinates
    integer, intent(out) :: status
    character(:), allocatable :: problem
    integer(c_int64_t) :: count, numbers
    count = coordinates%extent(2)*coordinates%extent(3)
    numbers = solver%numbers_per_node
    problem = ''
    if (coordinates%type /= TESSERA_DOUBLE .or. tessera_size(nodes) /= count*numbers .or. &
        mod(nodes%extent(1), numbers) /= 0) &
      problem = 'tessera_set_coordinates: coordinates must be doubles, (axis, node), for the same nodes as nodes'
    call keep(c_solver_set_coordinates(solver%handle, count_unless(problem, count), nodes%type, nodes%address, &
                                       int(coordinates%extent(1), c_int), coordinates%address), status, problem)
  end subroutine

  subroutine tessera_clear(solver, what, status)
    type(tessera_solver), intent(in) :: solver
    integer, intent(in) :: what
    integer, intent(out) :: status
    call keep(c_solver_clear(solver%handle, int(what, c_int)), status)
  end subroutine

  subroutine solve_system(solver, status)
    type(tessera_solver), intent(in) :: solver
    integer, intent(out) :: status
    call keep(c_solver_solve(solver%handle), status)
  end subroutine

  ! Collective, so the error is the library's, which all ranks share.
  subroutine get_solution(solver, nodes, values, status)
    type(tessera_solver), intent(in) :: solver
    type(tessera_array), intent(in) :: nodes, values
    integer, intent(out) :: status
    integer(c_int64_t) :: count
    count = merge(tessera_size(nodes), -1_c_int64_t, has_values_for(nodes, solver%values_per_number, values))
    call keep(c_solver_get_solution(solver%handle, count, nodes%type, nodes%address, values%address), status)
  end subroutine

  subroutine get_solver_report(solver, report, status)
    type(tessera_solver), intent(in) :: solver
    type(tessera_report), intent(out) :: report
    integer, intent(out) :: status
    call keep(c_solver_get_report(solver%handle, report), status)
  end subroutine
end module
