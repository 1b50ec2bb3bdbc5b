! What the loop changes in its callers comes back, by whichever way it reaches it.
! RUN: all-levels --all-flags --flags "-Wno-target-lifetime -Wl,-z,execstack" %t %s
module solver
  use mpi_f08
  implicit none
  type :: counter
    integer :: count = 0
  end type
  real(8), pointer :: alias(:)
contains
  real(8) function solve(unsized, strided, packed, given, absent, object, text, grown, passed, hook)
    real(8) :: unsized(*), strided(:, :), packed(3)
    real(8), optional :: given, absent
    class(counter) :: object
    character(*) :: text
    integer, allocatable :: grown(:)
    integer, value :: passed
    interface
      subroutine hook(step)
        integer, intent(in) :: step
      end subroutine
    end interface
    integer :: step
    solve = 0
    !$resil loop
    do step = 1, 20
      unsized(2 + mod(step, 3)) = unsized(2) + step
      strided = strided + step
      packed = packed + step
      given = given + step
      if (present(absent)) absent = 1
      object%count = object%count + step
      text(1 + mod(step, len(text)):) = achar(64 + step)
      grown = [grown, step]
      passed = passed + step
      alias = alias + step
      call hook(step)
      solve = solve + passed
      call mpi_barrier(mpi_comm_world)
    end do
  end function

  subroutine prepare(rank)
    integer, intent(in) :: rank
    real(8) :: line(6), plane(4, 4), sparse(6), scalar, answer
    real(8), target :: unnamed(2)
    type(counter) :: object
    character(5) :: text
    integer, allocatable :: grown(:)
    integer :: hooked, step
    line = rank; plane = 0; sparse = 0; scalar = 0; unnamed = 0; text = ''; hooked = 0
    grown = [rank]
    alias => unnamed
    answer = solve(line, plane(4:1:-2, 2:3), sparse(1:6:2), scalar, object=object, text=text, &
                   grown=grown, passed=3, hook=hook)
    print '(a,i2,*(g0,1x))', 'result', rank, answer, line, plane, sparse, scalar, unnamed, object, &
      text, grown, hooked
    call continue_inside
    print '(a,i2,*(g0,1x))', 'result', rank, step, line
  contains
    subroutine hook(step)
      integer, intent(in) :: step
      hooked = hooked + step
    end subroutine

    subroutine continue_inside
      !$resil loop
      do step = 1, 3
        line = line * 2
      end do
    end subroutine
  end subroutine
end module

program callers
  use solver
  implicit none
  integer :: rank
  call mpi_init
  call mpi_comm_rank(mpi_comm_world, rank)
  call prepare(rank)
  call mpi_finalize
end program
