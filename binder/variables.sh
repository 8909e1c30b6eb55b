# Read when the image is built and again when it starts.

# Numba's cache is keyed on the processor, and the image runs on other machines than the one that built it.
export NUMBA_CPU_NAME=generic
# A session sees all of its host's cores but may use about one.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# Each thread would otherwise keep the memory that it has freed.
export MALLOC_ARENA_MAX=1
