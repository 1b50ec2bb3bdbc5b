# `make` builds the plain program, and `make CC=resilcc` the one that survives lost ranks. Both
# need Clang 19 or later behind them. TARGET is LLVM's device that runs on the host's processor.
CC = mpicc
TARGET = $(shell uname -m)-pc-linux-gnu
CFLAGS = -O2 -g
export OMPI_CC = clang
export MPICH_CC = clang

jacobi: jacobi.c
	$(CC) $(CFLAGS) -fopenmp -fopenmp-targets=$(TARGET) $(LDFLAGS) $< -o $@

clean:
	$(RM) jacobi

.PHONY: clean
