! The marked loop is in an internal procedure, which its host calls from a loop of its own.
! RUN: all-levels --may-fall-back %t %s
program host_loop
  use mpi_f08
  real(8) :: total

  call mpi_init
  total = 1
  do nyear = 1, 3
    do month = 1, 2
      call advance
    end do
  end do
  print *, 'result', total, nyear, month
  call mpi_finalize
contains
  subroutine advance
    !$resil loop
    do iday = 1, 3
      total = 1.01d0 * total + nyear * month + iday
      call mpi_barrier(mpi_comm_world)
    end do
  end subroutine
end program
