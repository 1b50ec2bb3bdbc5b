! A rank dies while MPI stops. By then its units are written out, down to an unfinished record.
! RUN: rm -rf %t && mkdir -p %t/plain %t/killed
! RUN: mpifort %s -o %t/plain.exe && resilfc %s -o %t/killed.exe
! RUN: cd %t/plain && mpirun -n 2 ../plain.exe && test -s fort.11
! RUN: cd %t/killed && resil run -n 2 --spares 1 --retries 0 --kill-at 1@shutdown --events ../events ../killed.exe
! RUN: diff -r %t/plain %t/killed
! RUN: FileCheck %s --implicit-check-not='"recovery"' < %t/events
! CHECK: "event":"kill"{{.*}}"step":"shutdown"
program late_death
  use mpi_f08
  implicit none
  integer :: rank, step
  call mpi_init
  call mpi_comm_rank(mpi_comm_world, rank)
  !$resil loop
  do step = 1, 5
    call mpi_barrier(mpi_comm_world)
  end do
  call mpi_finalize
  write (10 + rank, '(i0)', advance='no') step
end program
