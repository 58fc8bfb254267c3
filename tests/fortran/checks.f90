! What the Fortran module's tests share.
module checks
  use tessera
  implicit none
  integer :: rank, ranks, status, failures = 0
  character(:), allocatable :: backend  ! as an option
  type(tessera_context) :: context

contains

  ! That the last call succeeded, and gave this.
  subroutine expect(what, condition)
    character(*), intent(in) :: what
    logical, intent(in), optional :: condition
    if (status /= TESSERA_OK) then
      call fail(what//': '//tessera_last_error())
    else if (present(condition)) then
      if (.not. condition) call fail(what)
    end if
  end subroutine

  subroutine expect_refusal(words)
    character(*), intent(in) :: words
    if (status /= TESSERA_BAD_INPUT .or. index(tessera_last_error(), words) == 0) &
      call fail('no refusal with "'//words//'". The last error is: '//tessera_last_error())
  end subroutine

  elemental logical function near(value, exact)
    double precision, intent(in) :: value, exact
    near = abs(value - exact) < 1d-9
  end function

  subroutine fail(message)
    character(*), intent(in) :: message
    print '(a, i0, 2a)', 'FAILED on rank ', rank, ': ', message
    failures = failures + 1
  end subroutine
end module
