! Scatter-add into Fortran arrays of the type NUMBER.
  use, intrinsic :: iso_c_binding
  use tessera_contexts
  use tessera_host_views
  use tessera_kernel_calls
  implicit none
  private
  public :: tessera_scatter_add, tessera_scatter_add_matrices

  interface tessera_scatter_add
    module procedure add_numbers_int32, add_numbers_int64, add_columns_int32, add_columns_int64
  end interface
  interface tessera_scatter_add_matrices
    module procedure add_matrices_int32, add_matrices_int64
  end interface

contains

  subroutine add_numbers_int32(context, indices, values, target, status, method)
    type(tessera_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: indices(:)
    NUMBER, intent(in), contiguous, target :: values(:)
    NUMBER, intent(inout), contiguous, target :: target(:)
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    call tessera_scatter_add(context, tessera_view(indices), tessera_view(values), tessera_view(target), status, method)
  end subroutine

  subroutine add_numbers_int64(context, indices, values, target, status, method)
    type(tessera_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: indices(:)
    NUMBER, intent(in), contiguous, target :: values(:)
    NUMBER, intent(inout), contiguous, target :: target(:)
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    call tessera_scatter_add(context, tessera_view(indices), tessera_view(values), tessera_view(target), status, method)
  end subroutine

  subroutine add_columns_int32(context, indices, values, target, status, method)
    type(tessera_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: indices(:)
    NUMBER, intent(in), contiguous, target :: values(:, :)
    NUMBER, intent(inout), contiguous, target :: target(:, :)
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    call tessera_scatter_add(context, tessera_view(indices), tessera_view(values), tessera_view(target), status, method)
  end subroutine

  subroutine add_columns_int64(context, indices, values, target, status, method)
    type(tessera_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: indices(:)
    NUMBER, intent(in), contiguous, target :: values(:, :)
    NUMBER, intent(inout), contiguous, target :: target(:, :)
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    call tessera_scatter_add(context, tessera_view(indices), tessera_view(values), tessera_view(target), status, method)
  end subroutine

  subroutine add_matrices_int32(context, nodes, matrices, offsets, columns, values, status, method)
    type(tessera_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: nodes(:, :), offsets(:), columns(:)
    NUMBER, intent(in), contiguous, target :: matrices(:, :, :)
    NUMBER, intent(inout), contiguous, target :: values(:)
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    call tessera_scatter_add_matrices(context, tessera_view(nodes), tessera_view(matrices), tessera_view(offsets), &
                                      tessera_view(columns), tessera_view(values), status, method)
  end subroutine

  subroutine add_matrices_int64(context, nodes, matrices, offsets, columns, values, status, method)
    type(tessera_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: nodes(:, :), offsets(:), columns(:)
    NUMBER, intent(in), contiguous, target :: matrices(:, :, :)
    NUMBER, intent(inout), contiguous, target :: values(:)
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    call tessera_scatter_add_matrices(context, tessera_view(nodes), tessera_view(matrices), tessera_view(offsets), &
                                      tessera_view(columns), tessera_view(values), status, method)
  end subroutine
#undef NUMBER
