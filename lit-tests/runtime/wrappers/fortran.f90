! Each of the three Fortran bindings is checked, once per call, and keeps its MPI_IN_PLACE.
! REQUIRES: fortran
! RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
! RUN: %mpifort -g -w -fallow-argument-mismatch %s -o %t
! RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t none | count 0
! RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t header | FileCheck %s --check-prefix HEADER
! RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t module | FileCheck %s --check-prefix MODULE
! RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t f08 | FileCheck %s --check-prefix F08

subroutine by_header(total, count)
  implicit none
  include 'mpif.h'
  integer :: total(2), count, error
  ! HEADER: error: ranks disagree at collective #1 on MPI_COMM_WORLD
  ! HEADER: rank 1 {{ *}}MPI_Allreduce(MPI_IN_PLACE, count=2, MPI_INTEGER, MPI_SUM)
  ! HEADER-NEXT: by_header{{_? *}}fortran.f90:[[@LINE+1]]
  call MPI_Allreduce(MPI_IN_PLACE, total, count, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
end subroutine

subroutine by_module(total, root)
  use mpi
  implicit none
  integer :: total(2), root, error
  ! MODULE: error: ranks disagree at collective #2 on MPI_COMM_WORLD
  ! MODULE: The root differs.
  call MPI_Bcast(total, 2, MPI_INTEGER, root, MPI_COMM_WORLD, error)
end subroutine

program main
  use mpi_f08
  implicit none
  integer :: rank, total(2)
  character(len=8) :: faulty
  type(MPI_Comm) :: copy
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, faulty)
  total = 1
  call by_header(total, merge(2, 1, faulty == 'header' .and. rank == 1))
  call by_module(total, merge(rank, 0, faulty == 'module'))
  call MPI_Comm_dup(MPI_COMM_WORLD, copy)
  ! F08: error: ranks disagree at collective #1 on {{.*}}MPI_Comm_dup
  ! F08: rank 1 {{ *}}MPI_Barrier()
  ! F08-NEXT: fortran.f90:[[@LINE+1]]
  if (faulty == 'f08' .and. rank == 1) call MPI_Barrier(copy)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, copy)
  call MPI_Ibarrier(copy, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Comm_free(copy)
  call MPI_Finalize()
  if (total(1) /= 4) error stop 1
end program
