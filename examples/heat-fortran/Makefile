# make FC=mpifort for a plain build, or make FC=resilfc.
FC = mpifort
FFLAGS = -O2 -Wall -Wextra

heat: heat.f90
	$(FC) $(FFLAGS) $< -o $@

clean:
	$(RM) heat *.mod

.PHONY: clean
