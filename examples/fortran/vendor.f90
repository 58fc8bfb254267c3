! cuBLAS's sgemm and cuSPARSE's product, called from plain Fortran.
!
!   tessera-example-vendor
!
! The numbers are small integers, so both answers must be exact. With no GPU it skips (exit status 77), or fails if
! TESSERA_REQUIRE_GPU=1.
program vendor
  use tessera
  implicit none
  type(tessera_context) :: gpu
  integer :: status
  character :: required

  call tessera_create(gpu, status, TESSERA_BACKEND_CUDA)
  call get_environment_variable('TESSERA_REQUIRE_GPU', required)
  if (status == TESSERA_OUT_OF_RESOURCE .and. required /= '1') then
    print '(2a)', 'Skipped: ', tessera_last_error()
    stop 77
  end if
  call check()
  call tessera_set_provider(gpu, TESSERA_PROVIDER_VENDOR, status)
  call check()
  print '(2a)', 'On ', tessera_description(gpu)
  call dense_product()
  call sparse_product()
  call tessera_destroy(gpu)

contains

  ! C = 2 A^T B, on host arrays.
  subroutine dense_product()
    integer, parameter :: m = 70, n = 50, k = 90
    real :: a(k, m), b(k, n), c(m, n)
    integer :: i
    a = reshape([(real(mod(i, 7) - 3), i=1, k*m)], shape(a))
    b = reshape([(real(mod(i, 11) - 5), i=1, k*n)], shape(b))
    call tessera_gemm(gpu, a, b, c, status, alpha=2d0, trans_a='T')
    call check()
    call report('cuBLAS sgemm', count(.not. abs(c - 2*matmul(transpose(a), b)) <= 0))
  end subroutine

  ! The second difference of i**2 is 2. The matrix stays on the GPU, and the vectors on the host.
  subroutine sparse_product()
    integer, parameter :: rows = 1000
    double precision, target :: x(rows + 2), y(rows)
    type(tessera_array) :: offsets, columns, values
    integer :: i
    call tessera_upload(gpu, offsets, [(3*i + 1, i=0, rows)], status)
    call check()
    call tessera_upload(gpu, columns, [(i, i + 1, i + 2, i=1, rows)], status)
    call check()
    call tessera_upload(gpu, values, [(1d0, -2d0, 1d0, i=1, rows)], status)
    call check()
    x = [(dble(i)**2, i=1, rows + 2)]
    call tessera_sparse_multiply(gpu, offsets, columns, values, tessera_view(x), tessera_view(y), status)
    call check()
    call report('cuSPARSE product', count(.not. abs(y - 2) <= 0))
  end subroutine

  subroutine report(what, wrong)
    character(*), intent(in) :: what
    integer, intent(in) :: wrong
    print '(2a, i0, a)', what, ': ', wrong, ' wrong entries'
    if (wrong > 0) stop 1
  end subroutine

  subroutine check()
    if (status == TESSERA_OK) return
    print '(a)', tessera_last_error()
    stop 1
  end subroutine
end program
