# Links the runtime with any compiler. For the plugin too: make CC="mpi-lint compile mpicc"
CC = mpicc
MPI = openmpi
VPATH = $(dir $(lastword $(MAKEFILE_LIST)))..
LDFLAGS += $(shell pkg-config --libs mpilint-$(MPI))

reservoir: reservoir.o
