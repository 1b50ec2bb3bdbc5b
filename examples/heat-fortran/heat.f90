! Heat flows into a square plate from its top edge. Each rank has a band of rows.
!
!     heat [CELLS_ON_A_SIDE [STEPS]]
module band
  use mpi_f08
  implicit none
  integer, parameter :: double = kind(1d0)

  type :: band_of_rows
    integer :: columns, rows, above, below
    real(double), allocatable :: t(:, :) ! with a border of one cell
  end type
contains
  subroutine exchange_borders(plate)
    type(band_of_rows), intent(inout) :: plate
    associate (t => plate%t, n => plate%columns + 2, last => plate%rows)
      call mpi_sendrecv(t(0, 1), n, mpi_double_precision, plate%above, 0, &
                        t(0, last + 1), n, mpi_double_precision, plate%below, 0, &
                        mpi_comm_world, mpi_status_ignore)
      call mpi_sendrecv(t(0, last), n, mpi_double_precision, plate%below, 1, &
                        t(0, 0), n, mpi_double_precision, plate%above, 1, &
                        mpi_comm_world, mpi_status_ignore)
    end associate
  end subroutine

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(16) :: text
    argument = default
    call get_command_argument(position, text)
    if (text /= '') read (text, *) argument
  end function
end module

program heat
  use band
  implicit none
  type(band_of_rows) :: plate
  real(double), allocatable :: next(:, :)
  real(double) :: energy, start
  integer :: rank, ranks, step, steps, i, j

  call mpi_init
  call mpi_comm_rank(mpi_comm_world, rank)
  call mpi_comm_size(mpi_comm_world, ranks)
  steps = argument(2, 2000)
  plate%columns = argument(1, 512)
  plate%rows = (plate%columns + rank) / ranks
  plate%above = merge(mpi_proc_null, rank - 1, rank == 0)
  plate%below = merge(mpi_proc_null, rank + 1, rank == ranks - 1)
  allocate (plate%t(0:plate%columns + 1, 0:plate%rows + 1), source=0.0_double)
  allocate (next(plate%columns, plate%rows))
  if (rank == 0) plate%t(:, 0) = 100

  start = mpi_wtime()
  !$resil loop skip(next)
  do step = 1, steps
    call exchange_borders(plate)
    do j = 1, plate%rows
      do i = 1, plate%columns
        next(i, j) = (plate%t(i - 1, j) + plate%t(i + 1, j) + plate%t(i, j - 1) + plate%t(i, j + 1)) / 4
      end do
    end do
    plate%t(1:plate%columns, 1:plate%rows) = next
  end do
  if (rank == 0) print '(a,f9.3)', 'seconds in the loop', mpi_wtime() - start

  energy = sum(plate%t(1:plate%columns, 1:plate%rows))
  call mpi_allreduce(mpi_in_place, energy, 1, mpi_double_precision, mpi_sum, mpi_comm_world)
  if (rank == 0) print '(a,es24.16)', 'result energy', energy
  call mpi_finalize
end program
