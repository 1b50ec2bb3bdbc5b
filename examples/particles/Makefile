# `make` builds the plain program, and `make CC=resilcc` the one that survives lost ranks.
CC = mpicc
CFLAGS = -O2 -g
CPPFLAGS = -MMD -MP

objects = particles.o list.o

particles: $(objects)

clean:
	$(RM) particles $(objects) $(objects:.o=.d)

.PHONY: clean
-include $(objects:.o=.d)
