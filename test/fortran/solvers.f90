! MUMPS keeps its factors, and BLACS its grid, from set-up through the loop.
! REQUIRES: libraries
! RUN: export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: mpifort -O2 %s -I%libraries_prefix/include %libraries -ldmumps -lscalapack -o plain
! RUN: resilfc -O2 -march=native -ffp-contract=off %s -I%libraries_prefix/include %libraries \
! RUN:   -ldmumps -lscalapack -o solvers
! RUN: same-result -n 2 --kill 1@10 plain solvers
! RUN: same-result -n 2 --kill 0@10 --recovery local --expect any --plain-has-run plain solvers
program solvers
  use mpi
  implicit none
  include 'dmumps_struc.h'
  integer, parameter :: n = 16, block = 4
  type(dmumps_struc) :: sparse
  integer :: rank, ranks, grid, rows, i, j, step, error, of_a(9), of_b(9), pivots(n + block)
  real(8), allocatable :: a(:, :), b(:)

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  sparse%comm = mpi_comm_world
  sparse%sym = 0
  sparse%par = 1
  call call_mumps(-1)
  sparse%icntl(1:4) = 0
  if (rank == 0) then
    sparse%n = n
    sparse%nnz = 2 * n - 1
    allocate (sparse%irn, source=[(i, i=1, n), (i, i=2, n)])
    allocate (sparse%jcn, source=[(i, i=1, n), (i, i=1, n - 1)])
    allocate (sparse%a, source=[(2d0, i=1, n), (-1d0, i=2, n)])
    allocate (sparse%rhs(n), source=1d0)
  end if
  call call_mumps(4)

  call sl_init(grid, ranks, 1)
  rows = n / ranks
  call descinit(of_a, n, n, block, block, 0, 0, grid, rows, error)
  call descinit(of_b, n, 1, block, block, 0, 0, grid, rows, error)
  allocate (a(rows, n), b(rows), source=1d0)

  !$resil loop
  do step = 1, 20
    call call_mumps(3)
    if (rank == 0) b = b + sparse%rhs(:rows)
    do j = 1, n
      do i = 1, n
        call pdelset(a, i, j, of_a, merge(1d0 + step, 1d0 / (i + j), i == j))
      end do
    end do
    call pdgesv(n, 1, a, 1, 1, of_a, pivots, b, 1, 1, of_b, error)
    if (error /= 0) error stop 'pdgesv'
    if (rank == 0) sparse%rhs(:rows) = sparse%rhs(:rows) + b
  end do

  print '(a,i2,es24.16)', 'result', rank, sum(b)
  call call_mumps(-2)
  call blacs_gridexit(grid)
  call mpi_finalize(error)
contains
  subroutine call_mumps(job)
    integer, intent(in) :: job
    sparse%job = job
    call dmumps(sparse)
    if (sparse%infog(1) < 0) error stop 'dmumps'
  end subroutine
end program
