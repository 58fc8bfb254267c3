! The calls of the model on Fortran arrays, whose integers have the kind index_kind.
  use, intrinsic :: iso_c_binding, only: c_double
  use tessera_host_views
  use tessera_model_calls
  implicit none
  private
  public :: tessera_add_nodes, tessera_add_cells, tessera_get_field

  interface tessera_add_nodes
    module procedure add_nodes
  end interface
  interface tessera_add_cells
    module procedure add_cells
  end interface
  interface tessera_get_field
    module procedure get_scalar_field, get_field
  end interface

contains

  subroutine add_nodes(model, nodes, coordinates, status)
    type(tessera_model), intent(in) :: model
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(in), contiguous, target :: coordinates(:, :)
    integer, intent(out) :: status
    call tessera_add_nodes(model, tessera_view(nodes), tessera_view(coordinates), status)
  end subroutine

  subroutine add_cells(model, cell_type, nodes, status, group)
    type(tessera_model), intent(in) :: model
    character(*), intent(in) :: cell_type
    integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
    integer, intent(out) :: status
    character(*), intent(in), optional :: group
    call tessera_add_cells(model, cell_type, tessera_view(nodes), status, group)
  end subroutine

  subroutine get_scalar_field(model, name, nodes, values, status)
    type(tessera_model), intent(in) :: model
    character(*), intent(in) :: name
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(out), contiguous, target :: values(:)
    integer, intent(out) :: status
    call tessera_get_field(model, name, tessera_view(nodes), tessera_view(values), status)
  end subroutine

  subroutine get_field(model, name, nodes, values, status)
    type(tessera_model), intent(in) :: model
    character(*), intent(in) :: name
    integer(index_kind), intent(in), contiguous, target :: nodes(:)
    real(c_double), intent(out), contiguous, target :: values(:, :)
    integer, intent(out) :: status
    call tessera_get_field(model, name, tessera_view(nodes), tessera_view(values), status)
  end subroutine
