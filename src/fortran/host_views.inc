! Views, uploads and downloads of the arrays of one type: NUMBER, which the library knows as NUMBER_TYPE.
  use, intrinsic :: iso_c_binding
  use tessera_arrays
  use tessera_constants
  use tessera_contexts
  implicit none
  private
  public :: tessera_view, tessera_upload, tessera_download

  interface tessera_view
    module procedure view_1, view_2, view_3
  end interface
  interface tessera_upload
    module procedure upload_1, upload_2, upload_3
  end interface
  interface tessera_download
    module procedure download_1, download_2, download_3
  end interface

contains

  ! As a pointer, `host` accepts only a contiguous TARGET, and so never a copy that would be gone on return.
  type(tessera_array) function view_1(host) result(view)
    NUMBER, pointer, contiguous, intent(in) :: host(:)
    view = tessera_wrap(tessera_context(), c_null_ptr, NUMBER_TYPE, shape(host, c_int64_t))
    if (tessera_size(view) > 0) view%address = c_loc(host)
  end function

  type(tessera_array) function view_2(host) result(view)
    NUMBER, pointer, contiguous, intent(in) :: host(:, :)
    view = tessera_wrap(tessera_context(), c_null_ptr, NUMBER_TYPE, shape(host, c_int64_t))
    if (tessera_size(view) > 0) view%address = c_loc(host)
  end function

  type(tessera_array) function view_3(host) result(view)
    NUMBER, pointer, contiguous, intent(in) :: host(:, :, :)
    view = tessera_wrap(tessera_context(), c_null_ptr, NUMBER_TYPE, shape(host, c_int64_t))
    if (tessera_size(view) > 0) view%address = c_loc(host)
  end function

  subroutine upload_1(context, array, host, status)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(inout) :: array
    NUMBER, intent(in), contiguous, target :: host(:)
    integer, intent(out) :: status
    call upload(context, array, view_1(host), status)
  end subroutine

  subroutine upload_2(context, array, host, status)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(inout) :: array
    NUMBER, intent(in), contiguous, target :: host(:, :)
    integer, intent(out) :: status
    call upload(context, array, view_2(host), status)
  end subroutine

  subroutine upload_3(context, array, host, status)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(inout) :: array
    NUMBER, intent(in), contiguous, target :: host(:, :, :)
    integer, intent(out) :: status
    call upload(context, array, view_3(host), status)
  end subroutine

  subroutine download_1(array, host, status)
    type(tessera_array), intent(in) :: array
    NUMBER, intent(out), contiguous, target :: host(:)
    integer, intent(out) :: status
    call tessera_copy(view_1(host), array, status)
  end subroutine

  subroutine download_2(array, host, status)
    type(tessera_array), intent(in) :: array
    NUMBER, intent(out), contiguous, target :: host(:, :)
    integer, intent(out) :: status
    call tessera_copy(view_2(host), array, status)
  end subroutine

  subroutine download_3(array, host, status)
    type(tessera_array), intent(in) :: array
    NUMBER, intent(out), contiguous, target :: host(:, :, :)
    integer, intent(out) :: status
    call tessera_copy(view_3(host), array, status)
  end subroutine
#undef NUMBER
#undef NUMBER_TYPE
