# `make` builds the plain program, and `make CXX=resilcxx` the one that survives lost ranks.
CXX = mpicxx
NVCCFLAGS = -O2

wave: wave.cu
	nvcc -ccbin $(CXX) $(NVCCFLAGS) $< -o $@

clean:
	$(RM) wave

.PHONY: clean
