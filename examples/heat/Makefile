# `make` builds the plain program, and `make CC=resilcc` the one that survives lost ranks.
CC = mpicc
CFLAGS = -O2 -g

heat: heat.c
	$(CC) $(CFLAGS) $(LDFLAGS) $< -o $@

clean:
	$(RM) heat

.PHONY: clean
