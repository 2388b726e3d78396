// The functions of <mpilint/sum.h> that communicate. They add digits with MPI's own integer sum,
// whose result no order can change.
#include "runtime/sum/Accumulator.h"
#include "runtime/sum/Terms.h"

#include <limits>

namespace mpilint::sum {
namespace {

/// A message of a few digits is several times quicker, and most sums fit in these.
constexpr int commonBegin = (-256 - WideSum::lowestExponent) / WideSum::digitBits;
constexpr int commonEnd = (128 - WideSum::lowestExponent) / WideSum::digitBits;
/// The most sums in one message.
constexpr std::size_t batchSize = 16;

constexpr double failed = std::numeric_limits<double>::quiet_NaN();

/// How many ranks have seen each thing takes 32 bits, so two counts share a word.
constexpr int countWords = (WideSum::SeenCount + 1) / 2;
constexpr int countShift(int what) { return what % 2 * 32; }

/// Reduces digits [begin, end) of each sum. Changes nothing if some rank has digits outside them.
int reduceDigits(std::span<WideSum> sums, int begin, int end, MPI_Comm comm, bool &fitted) {
  std::array<std::int64_t, 1 + batchSize *(countWords + WideSum::digitCount)> message;
  std::int64_t &misfits = message[0] = 0;
  std::int64_t *next = &message[1];
  for (WideSum &sum : sums) {
    sum.carry();
    misfits += sum.begin() < begin || sum.end() > end;
    std::fill_n(next, countWords, 0);
    for (int what = 0; what < WideSum::SeenCount; ++what)
      next[what / 2] |= std::int64_t{sum.has(WideSum::Seen(what))} << countShift(what);
    next = std::copy_n(&sum.digits()[begin], end - begin, next + countWords);
  }

  decltype(message) totals;
  const auto length = static_cast<int>(next - message.data());
  const int error =
      MPI_Allreduce(message.data(), totals.data(), length, MPI_INT64_T, MPI_SUM, comm);
  fitted = error == MPI_SUCCESS && totals[0] == 0;
  if (!fitted)
    return error;

  next = &totals[1];
  for (WideSum &sum : sums) {
    sum = {};
    for (int what = 0; what < WideSum::SeenCount; ++what)
      if (static_cast<std::uint32_t>(next[what / 2] >> countShift(what)) != 0)
        sum.note(WideSum::Seen(what));
    sum.addDigits(begin, {next + countWords, next + countWords + end - begin});
    next += countWords + end - begin;
  }
  return MPI_SUCCESS;
}

enum class CommunicatorKind : std::uint8_t {
  Alone,
  OneGroup,
  /// The groups get different results, so neither may decide from its own whether to go on.
  TwoGroups,
};

/// An invalid communicator counts as two groups, so that the reduction reports it.
CommunicatorKind kindOf(MPI_Comm comm) {
  int isInter = 0;
  int size = 0;
  if (MPI_Comm_test_inter(comm, &isInter) != MPI_SUCCESS || isInter != 0)
    return CommunicatorKind::TwoGroups;
  MPI_Comm_size(comm, &size);
  return size == 1 ? CommunicatorKind::Alone : CommunicatorKind::OneGroup;
}

int allreduce(std::span<WideSum> sums, MPI_Comm comm, CommunicatorKind kind) {
  bool fitted = kind == CommunicatorKind::Alone;
  const int error = kind == CommunicatorKind::OneGroup
                        ? reduceDigits(sums, commonBegin, commonEnd, comm, fitted)
                        : MPI_SUCCESS;
  if (fitted || error != MPI_SUCCESS)
    return error;
  return reduceDigits(sums, 0, WideSum::digitCount, comm, fitted);
}

/// Gives what all ranks' sums, each within its error, round to, unless that is in doubt.
bool roundTotal(const WideSum &own, ErrorBound error, MPI_Comm comm, CommunicatorKind kind,
                double &result) {
  if (kind == CommunicatorKind::Alone)
    return own.roundWithin(error, result);
  std::array<WideSum, 2> bounded{own};
  auto &[sum, errors] = bounded;
  if (error.exponent != ErrorBound::none)
    errors.addScaled(1, error.exponent);
  result = failed;
  return allreduce(bounded, comm, kind) != MPI_SUCCESS || sum.roundWithin(errors.asBound(), result);
}

/// The leading bits settle the rounding, unless terms of a wide range cancel or make a tie.
double globalSum(const Terms &terms, MPI_Comm comm) {
  WideSum sum;
  const ErrorBound error = addLeadingBits(sum, terms);
  const CommunicatorKind kind = kindOf(comm);
  if (double result;
      kind != CommunicatorKind::TwoGroups && roundTotal(sum, error, comm, kind, result))
    return result;
  if (error.exponent != ErrorBound::none)
    addExactly(sum = {}, terms);
  return allreduce({&sum, 1}, comm, kind) == MPI_SUCCESS ? sum.round<double>() : failed;
}

} // namespace
} // namespace mpilint::sum

using namespace mpilint;
using namespace mpilint::sum;

double mpilint_sum(const double *x, size_t n, MPI_Comm comm) {
  return globalSum({x, nullptr, n}, comm);
}

double mpilint_dot(const double *x, const double *y, size_t n, MPI_Comm comm) {
  return globalSum({x, y, n}, comm);
}

int mpilint_acc_allreduce(mpilint_acc *acc, size_t count, MPI_Comm comm) {
  int error = MPI_SUCCESS;
  for (size_t done = 0; done < count && error == MPI_SUCCESS; done += batchSize)
    error = allreduce({&wide(acc + done), std::min(batchSize, count - done)}, comm, kindOf(comm));
  return error;
}

// For sum.f90, which has Fortran handles.
extern "C" {

MPILINT_SUM_API double mpilint_fortran_sum(const double *x, size_t n, int comm) {
  return mpilint_sum(x, n, MPI_Comm_f2c(comm));
}

MPILINT_SUM_API double mpilint_fortran_dot(const double *x, const double *y, size_t n, int comm) {
  return mpilint_dot(x, y, n, MPI_Comm_f2c(comm));
}

MPILINT_SUM_API int mpilint_fortran_allreduce(mpilint_acc *acc, size_t count, int comm) {
  return mpilint_acc_allreduce(acc, count, MPI_Comm_f2c(comm));
}
}
