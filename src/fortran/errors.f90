! Statuses and the last error, which is the library's or one that this module found in an array's shape or type.
module tessera_errors
  use tessera_c_interface
  use tessera_constants
  use tessera_strings
  implicit none
  private
  public :: tessera_last_error, keep, refuse, count_unless

  character(200) :: own_error = ''  ! blank if the last error was the library's

contains

  function tessera_last_error() result(message)
    character(:), allocatable :: message
    message = trim(own_error)
    if (own_error == '') message = from_c(c_last_error())
  end function

  ! Gives the caller a C function's status. A `problem` that is not blank made it fail, and says better why.
  subroutine keep(c_status, status, problem)
    integer(c_int), intent(in) :: c_status
    integer, intent(out) :: status
    character(*), intent(in), optional :: problem
    status = c_status
    if (status == TESSERA_OK) return
    own_error = ''
    if (present(problem)) own_error = problem
  end subroutine

  subroutine refuse(problem, status)
    character(*), intent(in) :: problem
    integer, intent(out) :: status
    status = TESSERA_BAD_INPUT
    own_error = problem
  end subroutine

  ! Returning early on one rank would leave the others waiting. A negative count makes the library fail on them all.
  integer(c_int64_t) function count_unless(problem, count)
    character(*), intent(in) :: problem
    integer(c_int64_t), intent(in) :: count
    count_unless = merge(count, -1_c_int64_t, problem == '')
  end function
end module
