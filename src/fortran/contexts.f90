! The kernels' context: a back end, a stream and a provider.
module tessera_contexts
  use tessera_c_interface
  use tessera_constants
  use tessera_errors
  use tessera_strings
  implicit none
  private
  public :: tessera_context, tessera_create, tessera_destroy, tessera_backend, tessera_description, &
            tessera_set_stream, tessera_set_provider, tessera_synchronize

  type :: tessera_context
    type(c_ptr) :: handle = c_null_ptr  ! C's tessera_context*
  end type

  interface tessera_create
    module procedure create_context
  end interface
  interface tessera_destroy
    module procedure destroy_context
  end interface

contains

  ! `gpu` counts from 0, as CUDA does. Left out, the launcher's local rank chooses one.
  subroutine create_context(context, status, backend, gpu)
    type(tessera_context), intent(out) :: context
    integer, intent(out) :: status
    integer, intent(in), optional :: backend, gpu
    integer(c_int) :: c_backend, c_gpu
    c_backend = TESSERA_BACKEND_AUTO
    c_gpu = -1
    if (present(backend)) c_backend = int(backend, c_int)
    if (present(gpu)) c_gpu = int(gpu, c_int)
    call keep(c_context_create(c_backend, c_gpu, context%handle), status)
  end subroutine

  ! Frees its arrays too.
  subroutine destroy_context(context)
    type(tessera_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  integer function tessera_backend(context)
    type(tessera_context), intent(in) :: context
    tessera_backend = c_context_backend(context%handle)
  end function

  function tessera_description(context) result(text)
    type(tessera_context), intent(in) :: context
    character(:), allocatable :: text
    text = from_c(c_context_description(context%handle))
  end function

  subroutine tessera_set_stream(context, stream, status)
    type(tessera_context), intent(in) :: context
    type(c_ptr), intent(in) :: stream
    integer, intent(out) :: status
    call keep(c_set_stream(context%handle, stream), status)
  end subroutine

  subroutine tessera_set_provider(context, provider, status)
    type(tessera_context), intent(in) :: context
    integer, intent(in) :: provider
    integer, intent(out) :: status
    call keep(c_set_provider(context%handle, int(provider, c_int)), status)
  end subroutine

  subroutine tessera_synchronize(context, status)
    type(tessera_context), intent(in) :: context
    integer, intent(out) :: status
    call keep(c_synchronize(context%handle), status)
  end subroutine
end module
