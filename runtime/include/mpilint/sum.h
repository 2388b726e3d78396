/* Correctly rounded sums and dot products: the same bits for any order, rank count or partition.
 * Link libmpilint-sum-<mpi>, as `mpi-lint compile` does. See docs/reproducibility.md. */
#pragma once

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#define MPILINT_SUM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Collective: the sum of all ranks' x[0..n), rounded once. NaN if MPI returns an error. */
MPILINT_SUM_API double mpilint_sum(const double *x, size_t n, MPI_Comm comm);
/* Collective: the sum of all ranks' x[i] * y[i]. The products are not rounded. */
MPILINT_SUM_API double mpilint_dot(const double *x, const double *y, size_t n, MPI_Comm comm);

/* An unrounded sum. Plain data that may be copied; all bytes zero is the empty sum. One thread at a
 * time may change it: give each thread its own, and merge them. */
typedef struct mpilint_acc {
  int64_t opaque[140];
} mpilint_acc;

MPILINT_SUM_API void mpilint_acc_clear(mpilint_acc *acc);
MPILINT_SUM_API void mpilint_acc_add(mpilint_acc *acc, double x);
MPILINT_SUM_API void mpilint_acc_add_product(mpilint_acc *acc, double x, double y);
MPILINT_SUM_API void mpilint_acc_add_array(mpilint_acc *acc, const double *x, size_t n);
MPILINT_SUM_API void mpilint_acc_add_floats(mpilint_acc *acc, const float *x, size_t n);
MPILINT_SUM_API void mpilint_acc_add_dot(mpilint_acc *acc, const double *x, const double *y,
                                         size_t n);
MPILINT_SUM_API void mpilint_acc_merge(mpilint_acc *acc, const mpilint_acc *other);
/* Collective: replaces each of acc[0..count) by its sum over all ranks. Returns MPI's error code.
 */
MPILINT_SUM_API int mpilint_acc_allreduce(mpilint_acc *acc, size_t count, MPI_Comm comm);
/* The nearest double or float, with ties to even. The accumulator can be added to afterwards. */
MPILINT_SUM_API double mpilint_acc_round(const mpilint_acc *acc);
MPILINT_SUM_API float mpilint_acc_round_float(const mpilint_acc *acc);

#ifdef __cplusplus
}

namespace mpilint {

/// `mpilint_acc` as a value type.
class Accumulator {
public:
  Accumulator &operator+=(double x) {
    mpilint_acc_add(&acc_, x);
    return *this;
  }
  Accumulator &operator+=(const Accumulator &other) {
    mpilint_acc_merge(&acc_, &other.acc_);
    return *this;
  }
  void add(const double *x, size_t n) { mpilint_acc_add_array(&acc_, x, n); }
  void add(const float *x, size_t n) { mpilint_acc_add_floats(&acc_, x, n); }
  void addProduct(double x, double y) { mpilint_acc_add_product(&acc_, x, y); }
  void addDot(const double *x, const double *y, size_t n) { mpilint_acc_add_dot(&acc_, x, y, n); }
  int allreduce(MPI_Comm comm) { return mpilint_acc_allreduce(&acc_, 1, comm); }
  double round() const { return mpilint_acc_round(&acc_); }
  float roundToFloat() const { return mpilint_acc_round_float(&acc_); }

private:
  mpilint_acc acc_ = {};
};

} // namespace mpilint
#endif
