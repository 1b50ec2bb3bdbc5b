! The bindings convert handles, indices, strings, attributes and callbacks as MPI's own do.
! RUN: all-levels --may-fall-back --flags -w %t %s
module callbacks
  use mpi
  implicit none
  integer :: errors = 0
contains
  subroutine copy_doubled(comm, key, extra, old, new, is_kept, error)
    integer :: comm, key, error
    integer(mpi_address_kind) :: extra, old, new
    logical :: is_kept
    new = 2 * old + extra
    is_kept = comm == mpi_comm_world
    error = mpi_success
  end subroutine

  subroutine count_error(comm, code)
    integer :: comm, code
    if (comm == mpi_comm_world .and. code == mpi_err_other) errors = errors + 1
  end subroutine
end module

program bindings
  use callbacks
  implicit none
  integer :: rank, e, step, key, copy, handler, info, pair, ring, window, file, length
  integer :: requests(2), index, indices(2), done, statuses(mpi_status_size, 2), sent(2), got(2)
  integer :: total, exposed, types(2), numbers(4)
  integer(mpi_address_kind) :: value, places(2)
  logical :: found
  character(mpi_max_object_name) :: name
  call mpi_init(e)
  call mpi_comm_rank(mpi_comm_world, rank, e)
  call mpi_comm_create_keyval(copy_doubled, mpi_comm_null_delete_fn, key, 1_mpi_address_kind, e)
  call mpi_comm_set_attr(mpi_comm_world, key, 20_mpi_address_kind, e)
  call mpi_comm_create_errhandler(count_error, handler, e)
  call mpi_comm_set_errhandler(mpi_comm_world, handler, e)
  call mpi_info_create(info, e)
  call mpi_info_set(info, ' colour ', 'green  ', e)
  call mpi_get_address(sent(1), places(1), e)
  call mpi_get_address(sent(2), places(2), e)
  call mpi_type_create_struct(2, [1, 1], places - places(1), [mpi_integer, mpi_integer], pair, e)
  call mpi_type_commit(pair, e)
  call mpi_cart_create(mpi_comm_world, 1, [2], [.true.], .false., ring, e)
  call mpi_comm_set_name(ring, 'the ring', e)
  exposed = 0
  total = 0
  call mpi_win_create(exposed, 4_mpi_address_kind, 4, mpi_info_null, ring, window, e)
  call mpi_file_open(ring, 'out.mpi  ', mpi_mode_create + mpi_mode_wronly, mpi_info_null, file, e)
  !$resil loop
  do step = 1, 16
    sent = [step, rank]
    requests(1) = mpi_request_null
    call mpi_irecv(got, 1, pair, 1 - rank, step, ring, requests(2), e)
    call mpi_send(sent, 1, pair, 1 - rank, step, ring, e)
    call mpi_waitany(2, requests, index, statuses(:, 1), e)
    total = total + index + got(1) + statuses(mpi_tag, 1) + count(requests == mpi_request_null)
    call mpi_ialltoallw(sent, [1, 1], [0, 4], [mpi_integer, mpi_integer], got, [1, 1], [0, 4], &
                        [mpi_integer, mpi_integer], ring, requests(2), e)
    call mpi_waitsome(2, requests, done, indices, mpi_statuses_ignore, e)
    total = total + done * indices(1) + sum(got)
    call mpi_comm_dup(mpi_comm_world, copy, e)
    call mpi_comm_get_attr(copy, key, value, found, e)
    call mpi_comm_free(copy, e)
    if (found .and. copy == mpi_comm_null) total = total + int(value)
    call mpi_comm_call_errhandler(mpi_comm_world, mpi_err_other, e)
    call mpi_win_fence(0, window, e)
    call mpi_accumulate(sent, 1, mpi_integer, 1 - rank, 0_mpi_address_kind, 1, mpi_integer, mpi_sum, window, e)
    call mpi_win_fence(0, window, e)
    call mpi_file_write_at(file, int(8 * step + 4 * rank, mpi_offset_kind), [total], 1, mpi_integer, mpi_status_ignore, e)
  end do
  call mpi_file_close(file, e)
  call mpi_win_free(window, e)
  call mpi_type_get_contents(pair, 3, 2, 2, numbers, places, types, e)
  call mpi_comm_get_attr(mpi_comm_world, mpi_tag_ub, value, found, e)
  print '(a,i2,3i8,2l2)', 'result', rank, total, exposed, errors, all(types == mpi_integer), value >= 32767
  call mpi_comm_get_name(ring, name, length, e)
  print '(a,i2,3a,i3)', 'result', rank, '[', trim(name), ']', length
  call mpi_info_get(info, 'colour', len(name), name, found, e)
  print '(a,i2,3a,l2)', 'result', rank, '[', trim(name), ']', found
  call mpi_finalize(e)
end program
