! The clauses, and the module's functions.
! RUN: rm -rf %t && mkdir %t && cd %t && resilfc -std=f2018 -O2 %s -o app
! RUN: resil run -n 2 --spares 1 --kill 1@7 --events events ./app | sort | FileCheck %s
! RUN: grep '"event":"checkpoint"' events | FileCheck %s --check-prefix=TAKEN
! CHECK: result 0 role 1 calls 1 sum 78
! CHECK: result 1 role 2 calls 110 sum 78
! Neither of the arrays of 8 MB is saved.
! TAKEN: "iteration":0,"bytes":{{[0-9]{1,6},}}
! TAKEN: "iteration":2,
! TAKEN: "iteration":{{[567]}},
module hooks
  use, intrinsic :: iso_c_binding
  implicit none
  integer :: calls = 0
  real(8) :: table(2**20)
contains
  subroutine survived
    calls = calls + 1
  end subroutine

  subroutine registered(context) bind(c)
    type(c_ptr), value :: context
    if (.not. c_associated(context)) calls = calls + 100
  end subroutine
end module

subroutine replaced
  use hooks
  calls = calls + 10
end subroutine

program clauses
  use mpi_f08
  use resil
  use hooks
  implicit none
  real(8), allocatable :: work(:), unused(:)
  integer :: rank, step, total
  call mpi_init
  call mpi_comm_rank(mpi_comm_world, rank)
  call resil_on_replacement(registered, c_null_ptr)
  allocate (work(2**20))
  work = 1
  table = 1
  total = 0
  !$resil loop every(5), skip(work, table(1:size(table)), unused) &
  !$resil on_survivor(survived) on_replacement(replaced)
  do step = 1, 12
    work = step
    table = work
    total = total + nint(table(step))
    if (step == 2) call resil_checkpoint
    call mpi_barrier(mpi_comm_world)
  end do
  print '(4(a,i0))', 'result ', rank, ' role ', resil_role(), ' calls ', calls, ' sum ', total
  call mpi_finalize
end program
