! Products and histograms of Fortran arrays, whose reals have the kind real_kind.
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t, c_int64_t
  use tessera_contexts
  use tessera_host_views
  use tessera_kernel_calls
  implicit none
  private
  public :: tessera_gemm, tessera_histogram, tessera_sparse_multiply

  interface tessera_gemm
    module procedure gemm, gemm_batched, gemm_shared_a, gemm_shared_b
  end interface
  interface tessera_histogram
    module procedure histogram
  end interface
  interface tessera_sparse_multiply
    module procedure sparse_multiply_int32, sparse_multiply_int64
  end interface

contains

  subroutine gemm(context, a, b, c, status, alpha, beta, trans_a, trans_b)
    type(tessera_context), intent(in) :: context
    real(real_kind), intent(in), contiguous, target :: a(:, :), b(:, :)
    real(real_kind), intent(inout), contiguous, target :: c(:, :)
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    character, intent(in), optional :: trans_a, trans_b
    call tessera_gemm(context, tessera_view(a), tessera_view(b), tessera_view(c), status, alpha, beta, trans_a, trans_b)
  end subroutine

  subroutine gemm_batched(context, a, b, c, status, alpha, beta, trans_a, trans_b)
    type(tessera_context), intent(in) :: context
    real(real_kind), intent(in), contiguous, target :: a(:, :, :), b(:, :, :)
    real(real_kind), intent(inout), contiguous, target :: c(:, :, :)
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    character, intent(in), optional :: trans_a, trans_b
    call tessera_gemm(context, tessera_view(a), tessera_view(b), tessera_view(c), status, alpha, beta, trans_a, trans_b)
  end subroutine

  subroutine gemm_shared_a(context, a, b, c, status, alpha, beta, trans_a, trans_b)
    type(tessera_context), intent(in) :: context
    real(real_kind), intent(in), contiguous, target :: a(:, :), b(:, :, :)
    real(real_kind), intent(inout), contiguous, target :: c(:, :, :)
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    character, intent(in), optional :: trans_a, trans_b
    call tessera_gemm(context, tessera_view(a), tessera_view(b), tessera_view(c), status, alpha, beta, trans_a, trans_b)
  end subroutine

  subroutine gemm_shared_b(context, a, b, c, status, alpha, beta, trans_a, trans_b)
    type(tessera_context), intent(in) :: context
    real(real_kind), intent(in), contiguous, target :: a(:, :, :), b(:, :)
    real(real_kind), intent(inout), contiguous, target :: c(:, :, :)
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    character, intent(in), optional :: trans_a, trans_b
    call tessera_gemm(context, tessera_view(a), tessera_view(b), tessera_view(c), status, alpha, beta, trans_a, trans_b)
  end subroutine

  subroutine histogram(context, values, low, high, counts, status, outside)
    type(tessera_context), intent(in) :: context
    real(real_kind), intent(in), contiguous, target :: values(:)
    real(c_double), intent(in) :: low, high
    integer(c_int64_t), intent(out), contiguous, target :: counts(:)
    integer, intent(out) :: status
    integer(c_int64_t), intent(out), optional :: outside(3)
    call tessera_histogram(context, tessera_view(values), low, high, tessera_view(counts), status, outside)
  end subroutine

  subroutine sparse_multiply_int32(context, offsets, columns, values, x, y, status, alpha, beta, block_size)
    type(tessera_context), intent(in) :: context
    integer(c_int32_t), intent(in), contiguous, target :: offsets(:), columns(:)
    real(real_kind), intent(in), contiguous, target :: values(:), x(:)
    real(real_kind), intent(inout), contiguous, target :: y(:)
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    integer, intent(in), optional :: block_size
    call tessera_sparse_multiply(context, tessera_view(offsets), tessera_view(columns), tessera_view(values), &
                                 tessera_view(x), tessera_view(y), status, alpha, beta, block_size)
  end subroutine

  subroutine sparse_multiply_int64(context, offsets, columns, values, x, y, status, alpha, beta, block_size)
    type(tessera_context), intent(in) :: context
    integer(c_int64_t), intent(in), contiguous, target :: offsets(:), columns(:)
    real(real_kind), intent(in), contiguous, target :: values(:), x(:)
    real(real_kind), intent(inout), contiguous, target :: y(:)
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    integer, intent(in), optional :: block_size
    call tessera_sparse_multiply(context, tessera_view(offsets), tessera_view(columns), tessera_view(values), &
                                 tessera_view(x), tessera_view(y), status, alpha, beta, block_size)
  end subroutine
