! No directive, and loops that must be left as they are.
program unmarked
   use mpi
   implicit none
   integer :: step, error, i
   double precision :: field(1000) = 0
   call MPI_Init(error)
   do concurrent(i=1:1000)
      call raise(field(i))
   end do
   time: do step = 1, 30 ! the time loop
      call MPI_Allreduce(MPI_IN_PLACE, field, 1000, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
      field = sqrt(field + step)
      do i = 1, 200
         field = field + sin(field)
      end do
   end do time
   print '(a, es24.16)', 'result', sum(field)
   call MPI_Finalize(error)
contains
   pure subroutine raise(value)
      double precision, intent(inout) :: value
      integer :: j
      do j = 1, 2
         call add_one(value)
      end do
   end subroutine
   pure subroutine add_one(value)
      double precision, intent(inout) :: value
      value = value + 1
   end subroutine
end program
