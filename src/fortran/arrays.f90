! An array's address, type and shape, on a GPU or the host. Every call is written once, for these; the versions for
! Fortran's own arrays only describe them so.
module tessera_arrays
  use tessera_c_interface
  use tessera_constants
  use tessera_contexts
  use tessera_errors
  implicit none
  private
  public :: tessera_array, tessera_allocate, tessera_free, tessera_wrap, tessera_copy, tessera_address, tessera_size
  public :: upload, is_index, is_real, has_shape, has_values_for, last_index, indices_of

  integer, parameter :: no_type = -1
  integer, parameter :: bytes_of(TESSERA_INT32:TESSERA_COMPLEX_DOUBLE) = [4, 8, 4, 8, 8, 16]

  type :: tessera_array
    type(c_ptr) :: address = c_null_ptr
    integer(c_int) :: type = no_type
    integer :: rank = 0
    integer(c_int64_t) :: extent(3) = [0, 1, 1]  ! 1 past the rank
    type(c_ptr) :: context = c_null_ptr          ! null for a view of a Fortran array
    logical :: owned = .false.
  end type

  interface tessera_allocate
    module procedure allocate_int32, allocate_int64
  end interface
  interface tessera_wrap
    module procedure wrap_int32, wrap_int64
  end interface

contains

  ! Memory that is the caller's, from OpenACC or CUDA Fortran for example. A bad type or shape gives an array that
  ! every call refuses.
  type(tessera_array) function wrap_int64(context, address, type, shape) result(array)
    type(tessera_context), intent(in) :: context
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: type
    integer(c_int64_t), intent(in) :: shape(:)
    array = tessera_array()
    if (type < TESSERA_INT32 .or. type > TESSERA_COMPLEX_DOUBLE) return
    if (size(shape) < 1 .or. size(shape) > 3 .or. any(shape < 0)) return
    if (product(real(shape, c_double)) > 2d0**58) return  ! its bytes would overflow
    array = tessera_array(address, int(type, c_int), size(shape), 1, context%handle)
    array%extent(:size(shape)) = shape
  end function

  type(tessera_array) function wrap_int32(context, address, type, shape) result(array)
    type(tessera_context), intent(in) :: context
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: type
    integer(c_int32_t), intent(in) :: shape(:)
    array = wrap_int64(context, address, type, int(shape, c_int64_t))
  end function

  ! Memory where the context computes, in place of any that the array had.
  subroutine allocate_int64(context, array, type, shape, status)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(inout) :: array
    integer, intent(in) :: type
    integer(c_int64_t), intent(in) :: shape(:)
    integer, intent(out) :: status
    type(tessera_array) :: made
    made = wrap_int64(context, c_null_ptr, type, shape)
    if (made%type == no_type) then
      call refuse('tessera_allocate: it needs a type such as TESSERA_DOUBLE, and 1 to 3 extents of 0 or more', status)
      return
    end if
    call tessera_free(array, status)
    if (status == TESSERA_OK) call keep(c_allocate(context%handle, bytes(made), made%address), status)
    made%owned = .true.
    if (status == TESSERA_OK) array = made
  end subroutine

  subroutine allocate_int32(context, array, type, shape, status)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(inout) :: array
    integer, intent(in) :: type
    integer(c_int32_t), intent(in) :: shape(:)
    integer, intent(out) :: status
    call allocate_int64(context, array, type, int(shape, c_int64_t), status)
  end subroutine

  ! Before its context is destroyed, or not at all.
  subroutine tessera_free(array, status)
    type(tessera_array), intent(inout) :: array
    integer, intent(out) :: status
    status = TESSERA_OK
    if (array%owned) call keep(c_free(array%context, array%address), status)
    array = tessera_array()
  end subroutine

  subroutine tessera_copy(to, from, status)
    type(tessera_array), intent(in) :: to, from
    integer, intent(out) :: status
    if (.not. are_alike(to, from)) then
      call refuse('tessera_copy: the arrays must exist, and have one type and one shape', status)
    else
      call keep(c_copy(merge(to%context, from%context, c_associated(to%context)), to%address, from%address, &
                       bytes(from)), status)
    end if
  end subroutine

  subroutine upload(context, array, host, status)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(inout) :: array
    type(tessera_array), intent(in) :: host
    integer, intent(out) :: status
    status = TESSERA_OK
    if (.not. (are_alike(array, host) .and. c_associated(array%context, context%handle))) &
      call allocate_int64(context, array, int(host%type), host%extent(:host%rank), status)
    if (status == TESSERA_OK) call tessera_copy(array, host, status)
  end subroutine

  type(c_ptr) function tessera_address(array)
    type(tessera_array), intent(in), optional :: array
    tessera_address = c_null_ptr
    if (present(array)) tessera_address = array%address
  end function

  pure integer(c_int64_t) function tessera_size(array)
    type(tessera_array), intent(in) :: array
    tessera_size = product(array%extent)
  end function

  pure integer(c_size_t) function bytes(array)
    type(tessera_array), intent(in) :: array
    bytes = int(tessera_size(array)*bytes_of(array%type), c_size_t)
  end function

  pure logical function are_alike(a, b)
    type(tessera_array), intent(in) :: a, b
    are_alike = a%type /= no_type .and. a%type == b%type .and. all(a%extent == b%extent)
  end function

  pure logical function is_index(array)
    type(tessera_array), intent(in) :: array
    is_index = array%type == TESSERA_INT32 .or. array%type == TESSERA_INT64
  end function

  pure logical function is_real(array)
    type(tessera_array), intent(in) :: array
    is_real = array%type == TESSERA_FLOAT .or. array%type == TESSERA_DOUBLE
  end function

  ! Extents that are left out must be 1.
  pure logical function has_shape(array, shape)
    type(tessera_array), intent(in) :: array
    integer(c_int64_t), intent(in) :: shape(:)
    has_shape = all(array%extent(:size(shape)) == shape) .and. all(array%extent(size(shape) + 1:) == 1)
  end function

  ! Whether `values` has `width` doubles for each of the integers in `nodes`: in one run, or with the same last extent,
  ! which a transposed array lacks.
  pure logical function has_values_for(nodes, width, values)
    type(tessera_array), intent(in) :: nodes, values
    integer, intent(in) :: width
    has_values_for = is_index(nodes) .and. values%type == TESSERA_DOUBLE .and. &
                     tessera_size(values) == width*tessera_size(nodes)
    if (has_values_for .and. values%rank > 1 .and. tessera_size(values) > 0) &
      has_values_for = values%extent(values%rank) == nodes%extent(nodes%rank)
  end function

  ! The last entry of an array of integers that is not empty, or the largest integer if it cannot be read.
  integer(c_int64_t) function last_index(array)
    type(tessera_array), intent(in) :: array
    integer(c_int32_t), pointer :: words(:, :)
    integer(c_int32_t), target :: last(2)
    integer(c_int64_t) :: count
    integer :: width
    width = bytes_of(array%type)/4
    count = tessera_size(array)
    call c_f_pointer(array%address, words, [int(width, c_int64_t), count])
    last = 0
    last_index = huge(last_index)
    if (.not. c_associated(array%context)) then
      last(:width) = words(:, count)
    else if (c_copy(array%context, c_loc(last), c_loc(words(1, count)), int(4*width, c_size_t)) /= TESSERA_OK) then
      return
    end if
    last_index = last(1)
    if (width == 2) last_index = transfer(last, last_index)
  end function

  type(c_indices) function indices_of(array)
    type(tessera_array), intent(in) :: array
    indices_of = c_indices(array%address, array%type, 1)
  end function
end module
