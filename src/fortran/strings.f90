! Strings between Fortran and C.
module tessera_strings
  use tessera_c_interface
  implicit none
  private
  public :: to_c, from_c

contains

  ! Without its trailing blanks. An absent string is empty.
  function to_c(text)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable :: to_c
    to_c = c_null_char
    if (present(text)) to_c = trim(text)//c_null_char
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end function
end module
