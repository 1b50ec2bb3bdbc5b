! Every kind of variable, random numbers and units come back.
! RUN: env OMP_NUM_THREADS=2 all-levels --flags "-fopenmp -Wno-uninitialized" %t %s
module shapes
  implicit none
  type :: base
    real(8) :: weight = 1
  contains
    procedure :: mass => base_mass
  end type
  type, extends(base) :: heavy
    real(8), allocatable :: loads(:)
    real(8), pointer :: tare => null()
  contains
    procedure :: mass => heavy_mass
  end type
  type :: link
    integer :: value = 0
    type(link), pointer :: next => null()
  end type
  class(base), allocatable :: cargo
  character(:), allocatable :: history
  real(8), target :: grid(0:3, -1:2) = 0
  integer :: own = 0
  !$omp threadprivate(own)
contains
  real(8) function base_mass(self)
    class(base), intent(in) :: self
    base_mass = self%weight
  end function

  real(8) function heavy_mass(self)
    class(heavy), intent(in) :: self
    heavy_mass = self%weight + sum(self%loads) + self%tare
  end function

  real(8) function twice(self)
    class(base), intent(in) :: self
    twice = 2 * self%weight
  end function

  integer function calls()
    integer :: count = 0, total
    common /tally/ total
    count = count + 1
    total = total + count
    calls = total
  end function

  subroutine run(rank, n)
    use mpi_f08
    integer, intent(in) :: rank, n
    class(base), allocatable :: fleet(:)
    class(base), pointer :: chosen
    class(*), allocatable :: anything
    type(link), pointer :: list, added
    type(heavy) :: truck
    character(:), allocatable :: word, words(:)
    procedure(base_mass), pointer :: weigh
    real(8), pointer :: row(:)
    real(8), allocatable :: grown(:)
    real(8), target :: tare
    real(8) :: automatic(n), drawn, total, loc(2), both(2), second
    complex(8) :: phase
    equivalence(both(2), second)
    type(mpi_request) :: request
    integer, asynchronous :: heard
    integer :: step, scratch, record, threads
    character(16) :: name

    write (name, '(a,i0)') 'out.', rank
    open (9, file=name)
    open (newunit=scratch, status='scratch')
    list => null()
    weigh => base_mass
    allocate (chosen)
    tare = 0; automatic = 0; total = 0; loc = 0; both = 0; phase = 1
    grown = [1d0]; word = ''; history = ''; truck%loads = [1d0]
    call mpi_irecv(heard, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, request)
    !$resil loop
    do step = 40, 1, -2
      call random_number(drawn)
      tare = tare + drawn
      automatic(1 + mod(step, n)) = tare
      row => grid(mod(step, 4), :)
      row = row + drawn
      grown = [grown, drawn]
      word = word//achar(97 + mod(step, 26))
      history = history//word
      words = [word, word]
      truck%loads = truck%loads + drawn
      if (allocated(cargo)) deallocate (cargo, fleet, anything)
      allocate (cargo, source=heavy(drawn, [drawn, tare], tare))
      allocate (fleet(2), source=cargo)
      allocate (anything, source=step)
      if (step == 34) weigh => twice
      if (step == 32) allocate (chosen, source=cargo)
      allocate (added)
      added = link(step, list)
      list => added
      loc = loc + step
      second = second + drawn
      phase = phase * cmplx(0, 1, 8)
      threads = 0
      !$omp parallel reduction(+:threads)
      own = own + step
      threads = threads + own
      !$omp end parallel
      write (scratch, *) step
      call mpi_send(step, 1, mpi_integer, 1 - rank, 0, mpi_comm_world)
      call mpi_wait(request, mpi_status_ignore)
      total = total + heard + calls() + threads + weigh(cargo) + chosen%mass() + fleet(2)%mass()
      call mpi_barrier(mpi_comm_world)
      call mpi_irecv(heard, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, request)
      call mpi_allreduce(mpi_in_place, total, 1, mpi_double_precision, mpi_sum, mpi_comm_world)
      write (9, *) step, total
    end do
    call mpi_cancel(request)
    call mpi_wait(request, mpi_status_ignore)
    write (9, *) step, automatic, grid, row, grown, history, words, truck%loads, loc, both, phase
    select type (anything)
    type is (integer)
      write (9, *) anything
    end select
    rewind (scratch)
    do while (associated(list))
      read (scratch, *) record
      write (9, *) record, list%value
      list => list%next
    end do
    print '(a,i2,es24.16)', 'result', rank, total
  end subroutine
end module

program state
  use mpi_f08
  use shapes
  implicit none
  integer :: rank, length, i, total
  common /tally/ total
  call mpi_init
  call mpi_comm_rank(mpi_comm_world, rank)
  call random_seed(size=length)
  call random_seed(put=[(rank + 31 * i, i=1, length)])
  total = 0
  call run(rank, 5)
  call mpi_finalize
end program
