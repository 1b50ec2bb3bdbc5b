#!/usr/bin/env bash
# A C++ loop over Fortran, under a Fortran program; and a Fortran loop over C and a prebuilt library.
# RUN: scenario --cc gcc %t %s

cat >kernel.f90 <<'END'
subroutine kernel(x) bind(c)
  use mpi
  real(8) :: x, sum
  real(8), allocatable, save :: past(:)
  if (.not. allocated(past)) past = [1d0]
  call mpi_allreduce(x, sum, 1, mpi_double_precision, mpi_sum, mpi_comm_world, ierror)
  past = [past, sum]
  x = sum / 3 + size(past)
end subroutine
END
cat >loop.cpp <<'END'
extern "C" void kernel(double *x);
extern "C" void solve(double *x) {
#pragma resil loop
    for (int step = 0; step < 20; step++)
        kernel(x + step % 3);
}
END
cat >top.f90 <<'END'
recursive subroutine own_frame
  interface
    subroutine solve(x) bind(c)
      real(8) :: x(*)
    end subroutine
  end interface
  real(8) :: x(3)
  x = 1
  call solve(x)
  print '(a,3es24.16)', 'result', x
end subroutine
call mpi_init(ierror)
call own_frame
call mpi_finalize(ierror)
end
END
mpicxx -w -c loop.cpp -o plain-loop.o
mpifort top.f90 kernel.f90 plain-loop.o -lstdc++ -o first.plain
resilcxx -O2 -c loop.cpp
resilfc -O2 top.f90 kernel.f90 loop.o -lstdc++ -o first
same-result -n 2 first.plain first

cat >counter.c <<'END'
int next_count(void) {
    static int count;
    return ++count;
}
END
cat >outer.f90 <<'END'
interface
  integer function next_count() bind(c)
  end function
  subroutine kernel(x) bind(c)
    real(8) :: x
  end subroutine
end interface
real(8) :: x
call mpi_init(ierror)
x = 0
!$resil loop
do i = 1, 20
  x = x + next_count()
  call kernel(x)
end do
print '(a,es24.16)', 'result', x
call mpi_finalize(ierror)
end
END
mpifort -shared -fPIC kernel.f90 -o libkernel.so
mpicc -c counter.c
mpifort outer.f90 counter.o "$PWD/libkernel.so" -o second.plain
resilfc outer.f90 counter.c "$PWD/libkernel.so" -o second
same-result -n 2 second.plain second

# A caller that resilfc has not seen has its variables in unknown places.
cat >unsized.f90 <<'END'
subroutine solve(x) bind(c)
  real(8) :: x(*)
  !$resil loop
  do i = 1, 20
    x(2) = x(2) + i
  end do
end subroutine
END
mpifort -c top.f90
resilfc top.o unsized.f90 -o third
not resil run -n 2 --spares 1 ./third </dev/null 2>errors
# shellcheck disable=SC2016
grep 'unsized.f90:3: the argument `x` lies on the stack' errors
