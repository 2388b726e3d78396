! The Fortran interface, and reductions substituted in a Fortran program.
!
! REQUIRES: fortran
! RUN: mkdir -p %t.modules
! RUN: %mpifort -I%include -J%t.modules %s -o %t $(mpi-lint config --mpi %mpi --sum-libs)
! RUN: env MPILINT_OPTIONS=reproducible=exact %mpiexec -n 3 mpi-lint run %t | FileCheck %s
include 'mpilint/sum.f90'

program sums
  use mpi_f08
  use mpilint_sums
  implicit none
  real(8), parameter :: terms(0:2) = [1d100, 1d0, -1d100]
  real(8) :: x(200), sum, dot
  real(8), asynchronous :: blocking, nonblocking
  type(mpilint_acc) :: acc(2)
  type(MPI_Request) :: request
  integer :: rank, ierror

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  x = terms(rank)
  sum = mpilint_sum(x(::2), MPI_COMM_WORLD%MPI_VAL)
  dot = mpilint_dot(x, abs(x), MPI_COMM_WORLD%MPI_VAL)

  call mpilint_acc_add(acc(1), x)
  call mpilint_acc_add(acc(1), 0.5d0)
  call mpilint_acc_add(acc(2), [0.25, 0.5])
  call mpilint_acc_add_dot(acc(2), x(1), abs(x(1)))
  call mpilint_acc_allreduce(acc, MPI_COMM_WORLD%MPI_VAL, ierror)
  call mpilint_acc_merge(acc(1), acc(2))
  call mpilint_acc_allreduce(acc(2), MPI_COMM_WORLD%MPI_VAL)

  blocking = terms(rank)
  call MPI_Allreduce(MPI_IN_PLACE, blocking, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Iallreduce(x(1), nonblocking, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)

  ! CHECK: {{^ *}}100.00 200.00 204.75 9.75 1.00 1.00 0
  if (rank == 0) print '(6f8.2,i2)', sum, dot, mpilint_acc_round(acc(1)), &
    mpilint_acc_round_float(acc(2)), blocking, nonblocking, ierror
  call MPI_Finalize()
end program
