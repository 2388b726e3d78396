! Module names, the first parting and a crash under gfortran's own handler.
! REQUIRES: fortran
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: %mpifort -g -O0 %s -o lines && %mpifort -g0 -O0 %s -o bare
! RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./lines | FileCheck %s
! RUN: mpi-lint report mpilint-* --format json > report.json || true
! RUN: jq -c '.timeline[0].events[0].place | [.function, .line]' report.json | grep -F '["vectors::total",27]'
! RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./bare | FileCheck %s --check-prefix=BARE
! RUN: not %mpiexec -n 2 mpi-lint run ./lines crash 2>&1 | FileCheck %s --check-prefix=CRASH
!
! CHECK: ranks disagree at collective #4
! CHECK: The ranks first parted at #1, so the results of 3 collectives are suspect:
! CHECK-NEXT: rank 0 called it from vectors::total fortran.f90:27 < heat fortran.f90:40
! CHECK: rank 1 called it from vectors::total fortran.f90:27 < heat fortran.f90:41
! BARE: rank 0 called it from vectors::total bare+0x
! BARE: Build 'bare' with -g, and its places will have lines.
! CRASH: mpi-lint: error: rank 1 {{.*}} crashed with SIGSEGV {{.*}}[signal]
! CRASH-NEXT: rank 1 crashed
! CRASH-NEXT: heat fortran.f90:38
module vectors
  use mpi
  implicit none
contains
  subroutine total(cells)
    integer :: cells, everywhere, error
    if (cells == 0) return
    call MPI_Allreduce(cells, everywhere, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end subroutine
end module

program heat
  use vectors
  implicit none
  integer :: rank, step, error
  integer, pointer, volatile :: nowhere => null()
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 1 .and. command_argument_count() > 0) nowhere = 1
  do step = 1, 3
    call total(1 - rank)
    call total(10)
  end do
  call MPI_Finalize(error)
end program
