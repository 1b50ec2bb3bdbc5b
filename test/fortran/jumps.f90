! Each way out of a loop leads where it did, both at first and when set-up is replayed.
! RUN: all-levels --may-fall-back --flags -std=legacy %t %s
subroutine jump_if(is_due, *)
  implicit none
  logical, intent(in) :: is_due
  if (is_due) return 1
end subroutine

subroutine leave(way, trace, *)
  implicit none
  integer, intent(in) :: way
  integer, intent(inout) :: trace
  integer :: i, k, value
  character(4) :: text
  outer: do k = 1, 1
    !$resil loop name(ways)
    inner: do i = 1, 1
      trace = trace * 3 + 1; if (way == 1) exit; trace = trace + 1
      if (way == 2) cycle outer
      if (way == 3) return 1
      go to (5, 5, 5, 10), way
5     if (way - 5) 6, 20, 6
6     call jump_if(way == 6, *30)
      text = merge('oops', '1234', way == 7)
      read (text, *, &  ! 'err=10' here is a comment
            err=40) value
      if (way == 8) exit outer
    end do inner
    trace = trace + i
  end do outer
  return
10 trace = trace + 10
20 trace = trace + 20
30 trace = trace + 30
40 trace = trace + 40
end subroutine

program jumps
  use mpi
  implicit none
  integer :: way, trace, rank, error, step
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  trace = rank
  do way = 1, 8
    call leave(way, trace, *50)
    trace = trace + 5
50  print '(a,i2,i12)', 'result', rank, trace
  end do
  !$resil region
  trace = mod(trace, 1000)
  if (trace >= 0) goto 60
  trace = -1
  !$resil end region
60 step = 0
  !$resil loop
  do while (step < 2); step = step + 1; trace = trace + step; end do
  !$RESIL LOOP &
  !$RESIL & NAME(last)
  do
    step = step + 1
    trace = mod(trace * 7 + step, 10007)
    call mpi_allreduce(mpi_in_place, trace, 1, mpi_integer, mpi_sum, mpi_comm_world, error)
    !$resil loop
    do way = 1, 3
      if (step == 20) goto 70
    end do
  end do
70 print '(a,i2,3i12)', 'result', rank, trace, step, way
  call mpi_finalize(error)
end program
