module kernel_tests
  use, intrinsic :: iso_fortran_env, only: int64
  use checks
  implicit none
  private
  public :: test_kernels

contains

  subroutine test_kernels()
    call device_arrays()
    call dense_products()
    call scatter_add()
    call assembly_and_sparse_product()
    call histogram()
  end subroutine

  subroutine device_arrays()
    type(tessera_array) :: array
    integer :: table(3, 2), turned(2, 3)
    real :: other_type(3, 2)
    table = reshape([1, 2, 3, 4, 5, 6], [3, 2])
    turned = 0
    call tessera_upload(context, array, table(1:3:2, :), status)
    call tessera_download(array, turned(:, 1:3:2), status)
    call expect('sections go up and down', all(turned == reshape([1, 3, 0, 0, 4, 6], [2, 3])))
    call tessera_upload(context, array, table, status)
    call expect('an upload of another shape', tessera_size(array) == 6)
    call tessera_download(array, turned, status)
    call expect_refusal('one shape')
    call tessera_download(array, other_type, status)
    call expect_refusal('one type')
    call tessera_free(array, status)
    call expect('free')
    call tessera_download(array, table, status)
    call expect_refusal('must exist')
    call tessera_allocate(context, array, TESSERA_DOUBLE, [2, -1], status)
    call expect_refusal('extents')
    call tessera_set_provider(context, 7, status)
    call expect_refusal('tessera_set_provider')  ! the library's error replaces the module's
  end subroutine

  subroutine dense_products()
    double precision :: a(4, 3, 2), b(3, 5, 2), c(4, 5, 2)
    real :: single(3, 3)
    integer :: i
    a = reshape([(dble(mod(i, 7)), i=1, size(a))], shape(a))
    b = reshape([(dble(mod(i, 4)), i=1, size(b))], shape(b))
    c = 1
    call tessera_gemm(context, a, b, c, status, alpha=2d0, beta=3d0)
    call expect('a batch', all([(near(c(:, :, i), 2*matmul(a(:, :, i), b(:, :, i)) + 3), i=1, 2)]))
    call tessera_gemm(context, a(:, :, 2), b, c, status)
    call expect('a shared A', all([(near(c(:, :, i), matmul(a(:, :, 2), b(:, :, i))), i=1, 2)]))
    call tessera_gemm(context, real(a(:, :, 1)), real(b(:, :4, 1)), single, status, trans_a='T', trans_b='t')
    call expect('transposes', all(near(dble(single), transpose(matmul(b(:, :4, 1), a(:, :, 1))))))
    call tessera_gemm(context, a, b, c, status, trans_a='T')
    call expect_refusal('m by k')
  end subroutine

  subroutine scatter_add()
    complex :: sums(2)
    integer(int64) :: columns(2, 2)
    sums = 0
    call tessera_scatter_add(context, [2, 0, 2, 1], [(1, 2), (9, 9), (3, 4), (5, 6)], sums, status)
    call expect('complex sums, with 0 skipped', all(abs(sums - [(5, 6), (4, 6)]) <= 0))
    columns = 0
    call tessera_scatter_add(context, [2_int64, 2_int64], reshape(int([1, 2, 3, 4], int64), [2, 2]), columns, status, &
                             TESSERA_SCATTER_DETERMINISTIC)
    call expect('sums of columns', all(columns == reshape([0, 0, 4, 6], [2, 2])))
    call tessera_scatter_add(context, [1, 2], [(1, 2)], sums, status)
    call expect_refusal('an item for each index')
    call tessera_scatter_add(context, [3], [(1, 2)], sums, status)
    call expect_refusal('past its targets')
  end subroutine

  ! Two unsymmetric elements with two unknowns a node, against a dense assembly.
  subroutine assembly_and_sparse_product()
    integer, parameter :: offsets(4) = [1, 3, 6, 8], columns(7) = [1, 2, 1, 2, 3, 2, 3]
    double precision :: matrices(4, 4, 2), dense(6, 6), values(28), x(6), y(6)
    integer :: i
    matrices = reshape([(dble(i*i), i=1, 32)], shape(matrices))
    dense = 0
    dense(1:4, 1:4) = matrices(:, :, 1)
    dense(3:6, 3:6) = dense(3:6, 3:6) + matrices(:, :, 2)
    x = [3, 1, 4, 1, 5, 9]
    values = 0
    call tessera_scatter_add_matrices(context, reshape([1, 2, 2, 3], [2, 2]), matrices, offsets, columns, values, &
                                      status)
    call expect('assembly')
    call tessera_sparse_multiply(context, offsets, columns, values, x, y, status, block_size=2)
    call expect('a block product', all(near(y, matmul(dense, x))))
    call tessera_sparse_multiply(context, offsets, columns, values, x, y(:5), status, block_size=2)
    call expect_refusal('an entry for each row')
  end subroutine

  subroutine histogram()
    integer(int64) :: counts(2), outside(3)
    call tessera_histogram(context, [-1.0, 0.1, 0.5, 1.0, 2.0, 3.0], 0d0, 1d0, counts, status, outside)
    call expect('a histogram', all(counts == [1, 2]) .and. all(outside == [1, 2, 0]))
  end subroutine
end module
