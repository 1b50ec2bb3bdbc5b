! The C library aborts while it holds the lock of its heap. gfortran's handler then waits for that
! lock, and the job must end all the same.
! RUN: rm -rf %t && mkdir %t && cd %t && resilfc -w %s -o program && ulimit -c 0
! RUN: (timeout -k 1 30 resil run -n 2 --dir saved --retries 0 --freeze-limit 2s \
! RUN:   --trust __libc_malloc,__libc_free ./program || echo status $?) 2>&1 | FileCheck %s
! CHECK: double free or corruption
! CHECK: resil: the job failed
! CHECK: status 134
program corrupt_heap
  use mpi_f08
  use iso_c_binding
  implicit none
  interface
    type(c_ptr) function libc_malloc(size) bind(c, name='__libc_malloc')
      import
      integer(c_size_t), value :: size
    end function
    subroutine libc_free(block) bind(c, name='__libc_free')
      import
      type(c_ptr), value :: block
    end subroutine
  end interface
  type(c_ptr) :: blocks(3)
  integer :: step, i

  call mpi_init
  !$resil loop
  do step = 1, 3
    call mpi_barrier(mpi_comm_world)
  end do
  do i = 1, 3
    blocks(i) = libc_malloc(50000_c_size_t)
  end do
  call libc_free(blocks(2))
  call libc_free(blocks(2))
  call mpi_finalize
end program
