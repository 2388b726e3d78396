! The Fortran interface of <mpilint/sum.h>. Module files differ between compilers, so compile this
! file with the program, or put  include 'mpilint/sum.f90'  above its first program unit.
! A communicator is an integer handle: with mpi_f08, pass comm%MPI_VAL.
module mpilint_sums
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int, c_int64_t, c_size_t
  implicit none
  private
  public :: mpilint_acc, mpilint_sum, mpilint_dot, mpilint_acc_clear, mpilint_acc_add
  public :: mpilint_acc_add_dot, mpilint_acc_merge, mpilint_acc_allreduce
  public :: mpilint_acc_round, mpilint_acc_round_float

  type, bind(c) :: mpilint_acc
    integer(c_int64_t) :: opaque(140) = 0
  end type

  interface mpilint_acc_add
    module procedure add_scalar, add_doubles, add_floats
  end interface
  interface mpilint_acc_add_dot
    module procedure add_product, add_dot
  end interface
  interface mpilint_acc_allreduce
    module procedure allreduce_one, allreduce_many
  end interface

  interface
    subroutine mpilint_acc_clear(acc) bind(c)
      import
      type(mpilint_acc), intent(inout) :: acc
    end subroutine
    subroutine mpilint_acc_merge(acc, other) bind(c)
      import
      type(mpilint_acc), intent(inout) :: acc
      type(mpilint_acc), intent(in) :: other
    end subroutine
    real(c_double) function mpilint_acc_round(acc) bind(c)
      import
      type(mpilint_acc), intent(in) :: acc
    end function
    real(c_float) function mpilint_acc_round_float(acc) bind(c)
      import
      type(mpilint_acc), intent(in) :: acc
    end function
    subroutine c_add(acc, x) bind(c, name='mpilint_acc_add')
      import
      type(mpilint_acc), intent(inout) :: acc
      real(c_double), value :: x
    end subroutine
    subroutine c_add_product(acc, x, y) bind(c, name='mpilint_acc_add_product')
      import
      type(mpilint_acc), intent(inout) :: acc
      real(c_double), value :: x, y
    end subroutine
    subroutine c_add_array(acc, x, n) bind(c, name='mpilint_acc_add_array')
      import
      type(mpilint_acc), intent(inout) :: acc
      real(c_double), intent(in) :: x(*)
      integer(c_size_t), value :: n
    end subroutine
    subroutine c_add_floats(acc, x, n) bind(c, name='mpilint_acc_add_floats')
      import
      type(mpilint_acc), intent(inout) :: acc
      real(c_float), intent(in) :: x(*)
      integer(c_size_t), value :: n
    end subroutine
    subroutine c_add_dot(acc, x, y, n) bind(c, name='mpilint_acc_add_dot')
      import
      type(mpilint_acc), intent(inout) :: acc
      real(c_double), intent(in) :: x(*), y(*)
      integer(c_size_t), value :: n
    end subroutine
    real(c_double) function c_sum(x, n, comm) bind(c, name='mpilint_fortran_sum')
      import
      real(c_double), intent(in) :: x(*)
      integer(c_size_t), value :: n
      integer(c_int), value :: comm
    end function
    real(c_double) function c_dot(x, y, n, comm) bind(c, name='mpilint_fortran_dot')
      import
      real(c_double), intent(in) :: x(*), y(*)
      integer(c_size_t), value :: n
      integer(c_int), value :: comm
    end function
    integer(c_int) function c_allreduce(acc, n, comm) bind(c, name='mpilint_fortran_allreduce')
      import
      type(mpilint_acc), intent(inout) :: acc(*)
      integer(c_size_t), value :: n
      integer(c_int), value :: comm
    end function
  end interface

contains

  real(c_double) function mpilint_sum(x, comm)
    real(c_double), contiguous, intent(in) :: x(:)
    integer, intent(in) :: comm
    mpilint_sum = c_sum(x, size(x, kind=c_size_t), int(comm, c_int))
  end function

  real(c_double) function mpilint_dot(x, y, comm)
    real(c_double), contiguous, intent(in) :: x(:), y(:)
    integer, intent(in) :: comm
    mpilint_dot = c_dot(x, y, common_size(x, y), int(comm, c_int))
  end function

  subroutine add_scalar(acc, x)
    type(mpilint_acc), intent(inout) :: acc
    real(c_double), intent(in) :: x
    call c_add(acc, x)
  end subroutine

  subroutine add_doubles(acc, x)
    type(mpilint_acc), intent(inout) :: acc
    real(c_double), contiguous, intent(in) :: x(:)
    call c_add_array(acc, x, size(x, kind=c_size_t))
  end subroutine

  subroutine add_floats(acc, x)
    type(mpilint_acc), intent(inout) :: acc
    real(c_float), contiguous, intent(in) :: x(:)
    call c_add_floats(acc, x, size(x, kind=c_size_t))
  end subroutine

  subroutine add_product(acc, x, y)
    type(mpilint_acc), intent(inout) :: acc
    real(c_double), intent(in) :: x, y
    call c_add_product(acc, x, y)
  end subroutine

  subroutine add_dot(acc, x, y)
    type(mpilint_acc), intent(inout) :: acc
    real(c_double), contiguous, intent(in) :: x(:), y(:)
    call c_add_dot(acc, x, y, common_size(x, y))
  end subroutine

  subroutine allreduce_one(acc, comm, ierror)
    type(mpilint_acc), intent(inout) :: acc
    integer, intent(in) :: comm
    integer, optional, intent(out) :: ierror
    type(mpilint_acc) :: list(1)
    list(1) = acc
    call allreduce_many(list, comm, ierror)
    acc = list(1)
  end subroutine

  subroutine allreduce_many(acc, comm, ierror)
    type(mpilint_acc), contiguous, intent(inout) :: acc(:)
    integer, intent(in) :: comm
    integer, optional, intent(out) :: ierror
    integer :: code
    code = c_allreduce(acc, size(acc, kind=c_size_t), int(comm, c_int))
    if (present(ierror)) ierror = code
  end subroutine

  integer(c_size_t) function common_size(x, y)
    real(c_double), intent(in) :: x(:), y(:)
    common_size = size(x, kind=c_size_t)
    if (size(y, kind=c_size_t) /= common_size) then
      error stop 'mpi-lint: error: the arrays of a dot product differ in size'
    end if
  end function

end module
