! Times N**3 hex8 elasticity elements, handed over from Fortran host arrays, and then a further right-hand side.
!
!   mpirun -n RANKS tessera-bench-handover [N [OPTIONS]]
!
! N is 100 by default, which takes 4.6 GB of matrices. The unit cube is clamped at z = 0, and its modulus varies by a
! half. Each load is K u for a chosen u, formed here element by element, so the answer is known.
program handover
  use mpi_f08
  use tessera
  implicit none
  integer, parameter :: corner(3, 8) = reshape([0,0,0, 1,0,0, 1,1,0, 0,1,0, 0,0,1, 1,0,1, 1,1,1, 0,1,1], [3, 8])
  double precision, parameter :: tolerance = 1d-5
  integer :: n, rank, ranks, status, offset, unknown
  integer, allocatable :: elements(:, :), nodes(:), clamped(:)  ! global numbers; less `offset`, they are local
  double precision, allocatable :: x(:, :), matrices(:, :, :), u(:, :)
  double precision, allocatable :: bent(:, :), twisted(:, :), bending_load(:, :), twisting_load(:, :)
  double precision :: start, created, added
  character(200) :: options
  type(tessera_solver) :: solver

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call read_arguments()
  call make_mesh()
  call make_matrices()
  call make_loads()

  start = now()
  call tessera_create(solver, MPI_COMM_WORLD, 3, status, options)
  call check()
  created = now()
  call tessera_add_elements(solver, elements, matrices, status)
  call tessera_set_coordinates(solver, nodes, x, status)
  do unknown = 1, 3
    call tessera_fix(solver, clamped, unknown, status)
  end do
  added = now()
  call solve('first call to solution', bending_load, bent)
  if (rank == 0) print '(2(a, f7.3), a)', '  of which create', created - start, ' s, add', added - created, ' s'

  start = now()
  call tessera_clear(solver, TESSERA_LOADS, status)
  call check()
  call solve('further right-hand side', twisting_load, twisted)
  call tessera_destroy(solver)
  call MPI_Finalize()

contains

  subroutine solve(what, load, expected)
    character(*), intent(in) :: what
    double precision, intent(in) :: load(:, :), expected(:, :)
    type(tessera_report) :: report
    double precision :: seconds, error
    call tessera_add_loads(solver, nodes, load, status)
    call tessera_solve(solver, status)
    call check()
    call tessera_get_solution(solver, nodes, u, status)
    call check()
    seconds = now() - start

    call MPI_Reduce(maxval(abs(u - expected)), error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, 0, MPI_COMM_WORLD)
    call tessera_get_report(solver, report, status)
    if (rank == 0) print '(2a, f7.3, a, i0, a, i0, a, es8.1, 3a, i0, a, i0, a)', what, ':', seconds, ' s; ', &
      report%unknowns, ' unknowns, ', report%iterations, ' iterations, error', error, '; ', &
      merge('GPU', 'CPU', report%on_gpu /= 0), ', ', report%working_ranks, ' of ', ranks, ' ranks'
    if (.not. all(abs(u - expected) < tolerance)) call fail('The answer is wrong')
  end subroutine

  subroutine read_arguments()
    character(20) :: size_text
    n = 100
    status = 0
    call get_command_argument(1, size_text)
    if (size_text /= '') read (size_text, *, iostat=status) n
    if (status /= 0 .or. n < 1 .or. n > 1000) call fail('N must be from 1 to 1000')
    if (n**3 < ranks) call fail('Each rank needs an element')
    call get_command_argument(2, options)
  end subroutine

  ! Each rank takes an equal run of the elements, and the nodes from its first to its last.
  subroutine make_mesh()
    integer :: first, last, e, a, plane
    first = int(dble(rank)*n**3/ranks)
    last = int(dble(rank + 1)*n**3/ranks) - 1
    plane = (n + 1)**2
    allocate (elements(8, last - first + 1))
    do e = first, last
      elements(:, e - first + 1) = 1 + matmul([1, n + 1, plane], corner + spread(mod(e/[1, n, n**2], n), 2, 8))
    end do
    offset = minval(elements) - 1
    nodes = [(a, a=offset + 1, maxval(elements))]
    clamped = pack(nodes, nodes <= plane)
    allocate (x(3, size(nodes)))
    do a = 1, size(nodes)
      x(:, a) = mod((nodes(a) - 1)/[1, n + 1, plane], n + 1)/dble(n)
    end do
  end subroutine

  subroutine make_matrices()
    double precision :: unit_modulus(24, 24)
    integer :: e
    unit_modulus = cube_stiffness(1d0/n)
    allocate (matrices(24, 24, size(elements, 2)))
    do e = 1, size(elements, 2)
      matrices(:, :, e) = (1 + sin(dot_product([3, 5, 7], x(:, elements(1, e) - offset)))/2)*unit_modulus
    end do
  end subroutine

  ! K_ai,bj = integral of lambda N_a,i N_b,j + mu N_a,j N_b,i + mu delta_ij grad N_a . grad N_b, for E = 1, nu = 0.3.
  function cube_stiffness(side) result(k)
    double precision, intent(in) :: side
    double precision, parameter :: lambda = 0.3d0/(1.3d0*0.4d0), mu = 1/2.6d0
    double precision :: k(24, 24), gradient(3, 8), f(3)
    integer :: q, a, b, i, j
    k = 0
    do q = 1, 8
      do a = 1, 8
        f = (1 + (2*corner(:, a) - 1)*(2*corner(:, q) - 1)/sqrt(3d0))/2
        gradient(:, a) = (2*corner(:, a) - 1)*product(f)/(f*side)
      end do
      do concurrent (a=1:8, b=1:8, i=1:3, j=1:3)
        k(3*a - 3 + i, 3*b - 3 + j) = k(3*a - 3 + i, 3*b - 3 + j) + side**3/8* &
          (lambda*gradient(i, a)*gradient(j, b) + mu*gradient(j, a)*gradient(i, b) + &
           merge(mu, 0d0, i == j)*dot_product(gradient(:, a), gradient(:, b)))
      end do
    end do
  end function

  subroutine make_loads()
    integer :: a
    allocate (bent, twisted, u, mold=x)
    u = 0
    do a = 1, size(nodes)
      bent(:, a) = [x(3, a)**2, 0d0, (1 - 2*x(1, a))*x(3, a)]
      twisted(:, a) = [1 - 2*x(2, a), 2*x(1, a) - 1, 0d0]*sin(x(3, a))
    end do
    bending_load = load_for(bent)
    twisting_load = load_for(twisted)
  end subroutine

  ! This rank's part of K u. Tessera sums the parts at shared nodes.
  function load_for(displacement) result(load)
    double precision, intent(in) :: displacement(:, :)
    double precision, allocatable :: load(:, :)
    integer :: e, local(8)
    allocate (load(3, size(nodes)), source=0d0)
    do e = 1, size(elements, 2)
      local = elements(:, e) - offset
      load(:, local) = load(:, local) + &
                       reshape(matmul(matrices(:, :, e), reshape(displacement(:, local), [24])), [3, 8])
    end do
  end function

  ! The time when the slowest rank gets here.
  double precision function now()
    call MPI_Barrier(MPI_COMM_WORLD)
    now = MPI_Wtime()
  end function

  subroutine check()
    if (status /= TESSERA_OK) call fail(tessera_last_error())
  end subroutine

  subroutine fail(message)
    character(*), intent(in) :: message
    print '(a)', message
    flush (6)
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine
end program
