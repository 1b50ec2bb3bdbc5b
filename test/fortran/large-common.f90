! With -mcmodel=medium a large COMMON block has a section of its own, which must survive the link.
! REQUIRES: x86_64
! RUN: all-levels --flags -mcmodel=medium %t %s
program large_common
  use mpi_f08
  implicit none
  real(8) :: cells(4000000)
  common /grid/ cells
  integer :: step

  call mpi_init
  !$resil loop
  do step = 1, 20
    cells(step * 200000) = cells(max(1, (step - 1) * 200000)) + step
    call mpi_barrier(mpi_comm_world)
  end do
  print *, 'result', sum(cells)
  call mpi_finalize
end program
