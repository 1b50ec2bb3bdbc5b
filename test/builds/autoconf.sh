#!/usr/bin/env bash
# CC=resilcc under Autoconf, whose probes get true answers.
# RUN: scenario %t %s

cat >configure.ac <<'END'
AC_INIT([ring], [1])
AC_PROG_CC
AC_PROG_CPP
AC_CHECK_FUNCS([MPI_Init no_such_function])
AC_CHECK_HEADERS([mpi.h no_such_header.h])
AC_CHECK_SIZEOF([short])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >Makefile.in <<'END'
CC = @CC@
CFLAGS = @CFLAGS@
main: main.o ring.o
END
autoconf
./configure CC=resilcc | FileCheck "$0"
# CHECK: cross compiling... no
# CHECK: preprocessor... resilcc -E
# CHECK: MPI_Init... yes
# CHECK: no_such_function... no
# CHECK: mpi.h... yes
# CHECK: no_such_header.h... no
# CHECK: size of short... 2
make
same-result plain main
