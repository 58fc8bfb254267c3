! Dense and sparse products, scatter-add and histograms.
module tessera_kernel_calls
  use tessera_arrays
  use tessera_c_interface
  use tessera_constants
  use tessera_contexts
  use tessera_errors
  implicit none
  private
  public :: tessera_gemm, tessera_scatter_add, tessera_scatter_add_matrices, tessera_histogram, tessera_sparse_multiply

  interface tessera_gemm
    module procedure gemm
  end interface
  interface tessera_scatter_add
    module procedure scatter_add
  end interface
  interface tessera_scatter_add_matrices
    module procedure scatter_add_matrices
  end interface
  interface tessera_histogram
    module procedure histogram
  end interface
  interface tessera_sparse_multiply
    module procedure sparse_multiply
  end interface

contains

  ! C = alpha op(A) op(B) + beta C. A third extent makes a batch, which may share one A or one B.
  subroutine gemm(context, a, b, c, status, alpha, beta, trans_a, trans_b)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(in) :: a, b, c
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    character, intent(in), optional :: trans_a, trans_b
    character(kind=c_char) :: op_a, op_b
    integer(c_int64_t) :: a_shape(2), b_shape(2), m, n, k, count

    call apply(trans_a, a, op_a, a_shape)
    call apply(trans_b, b, op_b, b_shape)
    m = a_shape(1)
    k = a_shape(2)
    n = b_shape(2)
    count = c%extent(3)
    if (.not. is_real(a) .or. b%type /= a%type .or. c%type /= a%type) then
      call refuse('tessera_gemm: A, B and C must be all single or all double precision', status)
    else if (b_shape(1) /= k .or. .not. has_shape(c, [m, n, count])) then
      call refuse('tessera_gemm: op(A), op(B) and C must be m by k, k by n and m by n', status)
    else if (all(a%extent(3) /= [1_c_int64_t, count]) .or. all(b%extent(3) /= [1_c_int64_t, count])) then
      call refuse('tessera_gemm: A and B must each hold one matrix, or as many as C', status)
    else if (a%type == TESSERA_DOUBLE) then
      call keep(c_gemm_batched_f64(context%handle, op_a, op_b, m, n, k, given(alpha, 1), a%address, leading(a), &
                                   stride(a), b%address, leading(b), stride(b), given(beta, 0), c%address, &
                                   leading(c), stride(c), count), status)
    else
      call keep(c_gemm_batched_f32(context%handle, op_a, op_b, m, n, k, real(given(alpha, 1), c_float), a%address, &
                                   leading(a), stride(a), b%address, leading(b), stride(b), &
                                   real(given(beta, 0), c_float), c%address, leading(c), stride(c), count), status)
    end if
  end subroutine

  ! target(:, indices(i)) += values(:, i), or the same without the first subscripts.
  subroutine scatter_add(context, indices, values, target, status, method)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(in) :: indices, values, target
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    integer(c_int64_t) :: width
    width = merge(target%extent(1), 1_c_int64_t, target%rank > 1)
    if (.not. is_index(indices) .or. values%type /= target%type) then
      call refuse('tessera_scatter_add: indices must be integers, and values and target of one type', status)
    else if (width < 1 .or. tessera_size(values) /= width*tessera_size(indices) .or. &
             (target%rank > 1 .and. values%extent(1) /= width)) then
      call refuse('tessera_scatter_add: values must have an item for each index, as wide as those of target', status)
    else
      call keep(c_scatter_add(context%handle, target%type, method_of(method), tessera_size(indices), &
                              int(width, c_int), indices_of(indices), values%address, tessera_size(target)/width, &
                              target%address), status)
    end if
  end subroutine

  ! Adds matrices(:, :, e) at the block rows nodes(:, e) of a square sparse matrix.
  subroutine scatter_add_matrices(context, nodes, matrices, offsets, columns, values, status, method)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(in) :: nodes, matrices, offsets, columns, values
    integer, intent(out) :: status
    integer, intent(in), optional :: method
    integer(c_int64_t) :: block, order
    block = matrices%extent(1)/max(nodes%extent(1), 1_c_int64_t)
    order = block*nodes%extent(1)
    if (.not. is_index(nodes) .or. matrices%type /= values%type) then
      call refuse('tessera_scatter_add_matrices: nodes must be integers, and matrices and values of one type', status)
    else if (.not. has_shape(matrices, [order, order, nodes%extent(2)])) then
      call refuse('tessera_scatter_add_matrices: each column of nodes needs a square matrix, whose order is a '// &
                  'multiple of its length', status)
    else if (tessera_size(values) /= block**2*tessera_size(columns)) then
      call refuse('tessera_scatter_add_matrices: values must have one block for each entry of columns', status)
    else
      call keep(c_scatter_add_matrices(context%handle, values%type, method_of(method), nodes%extent(2), &
                                       int(nodes%extent(1), c_int), indices_of(nodes), matrices%address, &
                                       pattern_of(offsets, columns, tessera_size(offsets) - 1, block), &
                                       values%address), status)
    end if
  end subroutine

  ! There are as many bins as counts. `outside` counts the values below, above, and NaN.
  subroutine histogram(context, values, low, high, counts, status, outside)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(in) :: values, counts
    real(c_double), intent(in) :: low, high
    integer, intent(out) :: status
    integer(c_int64_t), intent(out), optional, target :: outside(3)
    type(c_ptr) :: outside_address
    outside_address = c_null_ptr
    if (present(outside)) outside_address = c_loc(outside)
    if (counts%type /= TESSERA_INT64 .or. tessera_size(counts) > huge(1_c_int)) then
      call refuse('tessera_histogram: counts must be 64-bit integers, 2^30 at most', status)
    else
      call keep(c_histogram(context%handle, values%type, tessera_size(values), values%address, low, high, &
                            int(tessera_size(counts), c_int), counts%address, outside_address), status)
    end if
  end subroutine

  ! y = alpha A x + beta y, for CSR or block CSR. Each block of `values` is stored by rows.
  subroutine sparse_multiply(context, offsets, columns, values, x, y, status, alpha, beta, block_size)
    type(tessera_context), intent(in) :: context
    type(tessera_array), intent(in) :: offsets, columns, values, x, y
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: alpha, beta
    integer, intent(in), optional :: block_size
    integer(c_int64_t) :: block
    block = 1
    if (present(block_size)) block = block_size
    if (x%type /= values%type .or. y%type /= values%type) then
      call refuse('tessera_sparse_multiply: values, x and y must have one type', status)
    else if (block < 1 .or. tessera_size(values) /= block**2*tessera_size(columns)) then
      call refuse('tessera_sparse_multiply: values must have one block for each entry of columns', status)
    else if (tessera_size(y) /= block*(tessera_size(offsets) - 1) .or. mod(tessera_size(x), block) /= 0) then
      call refuse('tessera_sparse_multiply: y must have an entry for each row, and x whole blocks', status)
    else
      call keep(c_sparse_multiply(context%handle, values%type, given(alpha, 1), &
                                  pattern_of(offsets, columns, tessera_size(x)/block, block), values%address, &
                                  x%address, given(beta, 0), y%address), status)
    end if
  end subroutine

  ! The letter of op, and the shape of op(matrix).
  subroutine apply(trans, matrix, letter, shape)
    character, intent(in), optional :: trans
    type(tessera_array), intent(in) :: matrix
    character(kind=c_char), intent(out) :: letter
    integer(c_int64_t), intent(out) :: shape(2)
    letter = 'N'
    if (present(trans)) letter = trans
    shape = merge(matrix%extent([1, 2]), matrix%extent([2, 1]), scan(letter, 'TtCc') == 0)
  end subroutine

  integer(c_int64_t) function leading(matrix)
    type(tessera_array), intent(in) :: matrix
    leading = max(matrix%extent(1), 1_c_int64_t)
  end function

  integer(c_int64_t) function stride(matrix)
    type(tessera_array), intent(in) :: matrix
    stride = merge(matrix%extent(1)*matrix%extent(2), 0_c_int64_t, matrix%extent(3) > 1)
  end function

  real(c_double) function given(factor, default)
    real(c_double), intent(in), optional :: factor
    integer, intent(in) :: default
    given = real(default, c_double)
    if (present(factor)) given = factor
  end function

  integer(c_int) function method_of(method)
    integer, intent(in), optional :: method
    method_of = TESSERA_SCATTER_AUTO
    if (present(method)) method_of = int(method, c_int)
  end function

  type(c_pattern) function pattern_of(offsets, columns, column_count, block)
    type(tessera_array), intent(in) :: offsets, columns
    integer(c_int64_t), intent(in) :: column_count, block
    pattern_of = c_pattern(tessera_size(offsets) - 1, column_count, tessera_size(columns), int(block, c_int), &
                           indices_of(offsets), indices_of(columns))
  end function
end module
