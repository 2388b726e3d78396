// The functions of <mpilint/sum.h> that do not communicate.
#include "runtime/sum/Accumulator.h"

#include "runtime/sum/Terms.h"

using namespace mpilint;
using namespace mpilint::sum;

void mpilint_acc_clear(mpilint_acc *acc) { *acc = {}; }

void mpilint_acc_add(mpilint_acc *acc, double x) { wide(acc).add(x); }

void mpilint_acc_add_product(mpilint_acc *acc, double x, double y) { wide(acc).addProduct(x, y); }

void mpilint_acc_add_array(mpilint_acc *acc, const double *x, size_t n) {
  addExactly(wide(acc), {x, nullptr, n});
}

void mpilint_acc_add_floats(mpilint_acc *acc, const float *x, size_t n) {
  addExactly(wide(acc), std::span(x, n));
}

void mpilint_acc_add_dot(mpilint_acc *acc, const double *x, const double *y, size_t n) {
  addExactly(wide(acc), {x, y, n});
}

void mpilint_acc_merge(mpilint_acc *acc, const mpilint_acc *other) { wide(acc).add(wide(other)); }

double mpilint_acc_round(const mpilint_acc *acc) { return wide(acc).round<double>(); }

float mpilint_acc_round_float(const mpilint_acc *acc) { return wide(acc).round<float>(); }
