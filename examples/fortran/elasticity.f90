! A small MPI elasticity code in the old style, with its own mesh, element routine and conjugate gradients.
! The lines that end in "! Tessera" are the whole port.
!
!   mpirun -n 2 tessera-example-elasticity [N [no-cg]]
!
! A unit cube of N**3 eight-node bricks (16 by default) hangs under its own weight w. The exact displacement is
!   u = -nu w x z / E,   v = -nu w y z / E,   and upwards   w (z**2 + nu (x**2 + y**2)) / (2 E).
! With the top and bottom held at those values, equal bricks give it exactly at every node. Both solvers must find it.
program elasticity
  use mpi
  use tessera                                                                                    ! Tessera
  implicit none
  double precision, parameter :: young = 210d3, poisson = 0.3d0, weight = 77d0, tolerance = 1d-6
  integer, parameter :: corner(3, 8) = reshape([0,0,0, 1,0,0, 1,1,0, 0,1,0, 0,0,1, 1,0,1, 1,1,1, 0,1,1], [3, 8])
  integer :: n, rank, ranks, ierr, numnp, numel, nplane
  integer, allocatable :: ien(:, :), global(:)  ! each element's local nodes, and each local node's global number
  logical, allocatable :: held(:)
  double precision, allocatable :: xyz(:, :), exact(:, :), u_own(:, :), u_tessera(:, :)
  character(20) :: argument

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  n = 16
  ierr = 0
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *, iostat=ierr) n
  if (ierr /= 0 .or. n < max(ranks, 2)) call fail('N must be a number, at least 2 and at least the ranks')
  call make_mesh()

  call solve_with_tessera(u_tessera)
  call compare('Tessera and the exact solution', u_tessera, exact)
  call get_command_argument(2, argument)
  if (argument /= 'no-cg') then
    call solve_with_own_cg(u_own)
    call compare('Own CG and the exact solution', u_own, exact)
    call compare('Tessera and own CG', u_tessera, u_own)
  end if
  call MPI_Finalize(ierr)

contains

  subroutine solve_with_tessera(u)
    double precision, intent(out) :: u(3, numnp)
    double precision :: ke(24, 24), fe(24)
    integer :: e, i, status
    type(tessera_solver) :: solver                                                               ! Tessera
    type(tessera_report) :: report                                                               ! Tessera

    call tessera_create(solver, MPI_COMM_WORLD, 3, status, 'rtol=1e-10')                         ! Tessera
    if (status /= TESSERA_OK) call fail(tessera_last_error())                                    ! Tessera
    do e = 1, numel
      call brick(xyz(:, ien(:, e)), ke, fe)
      call tessera_add_elements(solver, global(ien(:, e)), ke, status, loads=fe)                 ! Tessera
    end do
    do i = 1, 3
      call tessera_fix(solver, pack(global, held), i, status, pack(exact(i, :), held))           ! Tessera
    end do
    call tessera_set_coordinates(solver, global, xyz, status)                                    ! Tessera
    ! If a call above failed on any rank, the solve fails with its error on them all.
    call tessera_solve(solver, status)                                                           ! Tessera
    if (status == TESSERA_OK) call tessera_get_solution(solver, global, u, status)               ! Tessera
    if (status /= TESSERA_OK) call fail(tessera_last_error())                                    ! Tessera
    call tessera_get_report(solver, report, status)                                              ! Tessera
    call tessera_destroy(solver)                                                                 ! Tessera
    if (rank == 0) print '(a, i0, a, i0, 2a)', 'Tessera: ', report%unknowns, ' unknowns, ', report%iterations, &
      ' iterations on the ', merge('GPU', 'CPU', report%on_gpu /= 0)
  end subroutine

  ! Each rank has a slab of layers, and shares a plane of nodes with each neighbour.
  subroutine make_mesh()
    integer :: first, layers, i, j, k, a, e
    first = rank*n/ranks
    layers = (rank + 1)*n/ranks - first
    nplane = (n + 1)**2
    numnp = nplane*(layers + 1)
    numel = n*n*layers
    allocate (ien(8, numel), global(numnp), held(numnp), xyz(3, numnp))
    allocate (exact(3, numnp), u_own(3, numnp), u_tessera(3, numnp))
    a = 0
    e = 0
    do k = first, first + layers
      do j = 0, n
        do i = 0, n
          a = a + 1
          global(a) = first*nplane + a
          xyz(:, a) = [i, j, k]/dble(n)
          held(a) = k == 0 .or. k == n
          if (i == n .or. j == n .or. k == first + layers) cycle
          e = e + 1
          ien(:, e) = a + matmul([1, n + 1, nplane], corner)
        end do
      end do
    end do
    exact(1, :) = -poisson*xyz(1, :)*xyz(3, :)
    exact(2, :) = -poisson*xyz(2, :)*xyz(3, :)
    exact(3, :) = (xyz(3, :)**2 + poisson*(xyz(1, :)**2 + xyz(2, :)**2))/2
    exact = exact*weight/young
  end subroutine

  ! The stiffness and the load of an eight-node brick, by 2 x 2 x 2 Gauss points.
  subroutine brick(xe, ke, fe)
    double precision, intent(in) :: xe(3, 8)
    double precision, intent(out) :: ke(24, 24), fe(24)
    double precision :: d(6, 6), b(6, 24), shp(8), dshp(3, 8), jac(3, 3), cof(3, 3), f(3), det
    integer :: q, a, i

    d = 0
    d(1:3, 1:3) = young*poisson/((1 + poisson)*(1 - 2*poisson))
    do i = 1, 3
      d(i, i) = d(i, i) + young/(1 + poisson)
      d(i + 3, i + 3) = young/(2*(1 + poisson))
    end do
    ke = 0
    fe = 0
    do q = 1, 8
      do a = 1, 8
        f = (1 + (2*corner(:, a) - 1)*(2*corner(:, q) - 1)/sqrt(3d0))/2
        shp(a) = product(f)
        dshp(:, a) = (corner(:, a) - 0.5d0)*shp(a)/f
      end do
      jac = matmul(xe, transpose(dshp))
      cof = cshift(cshift(jac, 1, 1), 1, 2)*cshift(cshift(jac, 2, 1), 2, 2) - &
            cshift(cshift(jac, 1, 1), 2, 2)*cshift(cshift(jac, 2, 1), 1, 2)
      det = dot_product(jac(:, 1), cof(:, 1))
      dshp = matmul(cof, dshp)/det
      b = 0
      do i = 1, 3
        a = mod(i, 3) + 1
        b(i, i::3) = dshp(i, :)
        b(i + 3, i::3) = dshp(a, :)
        b(i + 3, a::3) = dshp(i, :)
      end do
      ke = ke + det*matmul(transpose(b), matmul(d, b))
      fe(3::3) = fe(3::3) - det*weight*shp
    end do
  end subroutine

  ! Conjugate gradients on the stored element matrices, scaled by the diagonal. Tessera replaces all from here to dot.
  subroutine solve_with_own_cg(u)
    double precision, intent(out) :: u(3, numnp)
    double precision, allocatable :: ke(:, :, :), diag(:, :), r(:, :), p(:, :), q(:, :)
    double precision :: fe(24), rho, rho_first, rho_old, alpha
    integer :: e, i, iteration

    allocate (ke(24, 24, numel), diag(3, numnp), r(3, numnp), p(3, numnp), q(3, numnp))
    diag = 0
    r = 0
    do e = 1, numel
      call brick(xyz(:, ien(:, e)), ke(:, :, e), fe)
      diag(:, ien(:, e)) = diag(:, ien(:, e)) + reshape([(ke(i, i, e), i=1, 24)], [3, 8])
      r(:, ien(:, e)) = r(:, ien(:, e)) + reshape(fe, [3, 8])
    end do
    call sum_shared(diag)
    call sum_shared(r)
    u = merge(exact, 0d0, spread(held, 1, 3))
    call multiply(ke, u, q)
    r = merge(0d0, r - q, spread(held, 1, 3))
    p = r/diag
    rho = dot(r, p)
    rho_first = rho
    do iteration = 1, 100*n
      call multiply(ke, p, q)
      alpha = rho/dot(p, q)
      u = u + alpha*p
      r = r - alpha*q
      rho_old = rho
      rho = dot(r, r/diag)
      if (rho < 1d-20*rho_first) exit
      p = r/diag + rho/rho_old*p
    end do
    if (rank == 0) print '(a, i0, a)', 'Own CG: ', iteration, ' iterations'
  end subroutine

  subroutine multiply(ke, x, y)
    double precision, intent(in) :: ke(24, 24, numel), x(3, numnp)
    double precision, intent(out) :: y(3, numnp)
    integer :: e
    y = 0
    do e = 1, numel
      y(:, ien(:, e)) = y(:, ien(:, e)) + reshape(matmul(ke(:, :, e), reshape(x(:, ien(:, e)), [24])), [3, 8])
    end do
    call sum_shared(y)
    where (spread(held, 1, 3)) y = 0
  end subroutine

  subroutine sum_shared(v)
    double precision, intent(inout) :: v(3, numnp)
    double precision :: from_below(3, nplane), from_above(3, nplane)
    integer :: below, above, top
    below = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    above = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
    top = numnp - nplane + 1
    from_below = 0
    from_above = 0
    call MPI_Sendrecv(v(:, top:), 3*nplane, MPI_DOUBLE_PRECISION, above, 0, from_below, 3*nplane, &
                      MPI_DOUBLE_PRECISION, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    call MPI_Sendrecv(v(:, :nplane), 3*nplane, MPI_DOUBLE_PRECISION, below, 0, from_above, 3*nplane, &
                      MPI_DOUBLE_PRECISION, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    v(:, :nplane) = v(:, :nplane) + from_below
    v(:, top:) = v(:, top:) + from_above
  end subroutine

  ! A shared plane counts on the rank below it.
  double precision function dot(x, y)
    double precision, intent(in) :: x(3, numnp), y(3, numnp)
    double precision :: total
    integer :: first
    first = merge(1, nplane + 1, rank == 0)
    call MPI_Allreduce(sum(x(:, first:)*y(:, first:)), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    dot = total
  end function

  subroutine compare(what, u, reference)
    character(*), intent(in) :: what
    double precision, intent(in) :: u(3, numnp), reference(3, numnp)
    double precision :: difference, largest
    difference = maxval(abs(u - reference))/(weight/young)
    call MPI_Reduce(difference, largest, 1, MPI_DOUBLE_PRECISION, MPI_MAX, 0, MPI_COMM_WORLD, ierr)
    if (rank == 0) print '(2a, es8.1)', what, ' differ by', largest
    if (.not. all(abs(u - reference) < tolerance*weight/young)) call fail(what//' disagree')
  end subroutine

  subroutine fail(message)
    character(*), intent(in) :: message
    print '(a)', message
    flush (6)
    call MPI_Abort(MPI_COMM_WORLD, 1, ierr)
  end subroutine
end program
