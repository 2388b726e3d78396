// Follows a Route: posts each step's messages, and combines rows when they have all come.
#include "runtime/reductions/Exchange.h"

#include <cstring>

namespace mpilint::reductions {
namespace {

std::span<const Transfer> slice(const std::vector<Transfer> &transfers, Range range) {
  return std::span(transfers).subspan(range.begin, range.size());
}

/// Any other block of a matrix is copied to or from a message.
bool isContiguous(const Transfer &transfer, Range columns) {
  return transfer.rows.size() == 1 || transfer.columns == columns;
}

} // namespace

std::byte *Exchange::Scratch::reserve(std::int64_t bytes) {
  if (bytes > capacity_) {
    memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    capacity_ = bytes;
  }
  return memory_.get();
}

void Exchange::start(const Task &task, const Layout &layout, MPI_Comm comm, int tag) {
  task_ = &task;
  layout_ = &layout;
  comm_ = comm;
  tag_ = tag;
  segment_ = {};
  beginSegment();
}

bool Exchange::advance() {
  for (;;) {
    // MPI_Testall never looks again after the progress that it makes, but MPI_Test does.
    for (; !requests_.empty(); requests_.pop_back()) {
      int done = 0;
      PMPI(Test)(&requests_.back(), &done, MPI_STATUS_IGNORE);
      if (done == 0)
        return false;
    }
    endStep(route_.steps[step_]);
    if (++step_ < route_.steps.size()) {
      beginStep(route_.steps[step_]);
      continue;
    }
    if (!delivered_)
      task_->deliver(held_.data, held_.columns);
    if (segment_.end == task_->problem.count)
      return true;
    beginSegment();
  }
}

void Exchange::beginSegment() {
  const ReductionShape &problem = task_->problem;
  segment_ = Range{segment_.end, segment_.end + segmentLength(*layout_, problem)} & task_->all();
  route_.plan(*layout_, problem, segment_);
  step_ = 0;
  delivered_ = false;

  if (problem.root == ReductionShape::rootHere) {
    held_ = {};
  } else if (task_->operation.isDirect()) {
    auto *input = static_cast<std::byte *>(const_cast<void *>(task_->input));
    held_ = {input + task_->bytes({0, segment_.begin}), segment_};
  } else {
    held_ = freshMatrix(1, segment_);
    task_->operation.pack(task_->input, segment_, held_.data);
  }
  beginStep(route_.steps.front());
}

void Exchange::beginStep(const RouteStage &step) {
  const Matrix old = held_;
  const bool isResult = &step == &route_.steps.back() && step.then == RouteStage::Then::Nothing;
  held_ = isResult ? resultMatrix(step.columns) : freshMatrix(step.rowCount, step.columns);

  const auto post = [&](std::span<const Transfer> transfers, const Matrix &matrix, Scratch &scratch,
                        auto postOne) {
    std::int64_t stagedBytes = 0;
    for (const Transfer &transfer : transfers)
      if (!isContiguous(transfer, matrix.columns))
        stagedBytes += transfer.rows.size() * task_->bytes(transfer.columns);
    std::byte *const staging = scratch.reserve(stagedBytes);
    std::byte *next = staging;
    for (const Transfer &transfer : transfers) {
      const std::int64_t bytes = transfer.rows.size() * task_->bytes(transfer.columns);
      const bool staged = !isContiguous(transfer, matrix.columns);
      postOne(transfer, staged ? next : at(matrix, transfer.rows.begin, transfer.columns.begin),
              static_cast<int>(bytes), staged);
      next += staged ? bytes : 0;
    }
    return staging;
  };

  post(slice(route_.sends, step.sends), old, outgoing_,
       [&](const Transfer &transfer, std::byte *message, int bytes, bool staged) {
         if (staged)
           copyRows(old, transfer.rows, transfer.columns, {message, transfer.columns}, 0);
         PMPI(Isend)(message, bytes, MPI_BYTE, transfer.worldRank, tag_, comm_,
                     &requests_.emplace_back());
       });
  staged_ = post(slice(route_.receives, step.receives), held_, incoming_,
                 [&](const Transfer &transfer, std::byte *message, int bytes, bool) {
                   PMPI(Irecv)(message, bytes, MPI_BYTE, transfer.worldRank, tag_, comm_,
                               &requests_.emplace_back());
                 });
  copyRows(old, step.keptFrom.rows, step.keptFrom.columns, held_, step.keptToRow);
}

void Exchange::endStep(const RouteStage &step) {
  for (const Transfer &transfer : slice(route_.receives, step.receives)) {
    if (isContiguous(transfer, held_.columns))
      continue;
    copyRows({staged_, transfer.columns}, {0, transfer.rows.size()}, transfer.columns, held_,
             transfer.rows.begin);
    staged_ += transfer.rows.size() * task_->bytes(transfer.columns);
  }
  if (step.then != RouteStage::Then::Nothing && !step.columns.empty())
    combine(step);
}

void Exchange::combine(const RouteStage &step) {
  const Range columns = step.columns;
  rows_.clear();
  for (const int row : step.rowOfRank)
    rows_.push_back(at(held_, row, columns.begin));
  if (step.then == RouteStage::Then::Fold)
    return task_->operation.fold(rows_, columns.size(), held_.data);

  held_ = freshMatrix(step.rowCount, columns);
  results_.clear();
  for (const int row : step.rowOfRank)
    results_.push_back(at(held_, row, columns.begin));
  const bool exclusive = step.then == RouteStage::Then::Exscan;
  // The first rank's row of an exclusive scan travels with the rest, and is never used.
  if (exclusive)
    std::memset(results_.front(), 0, task_->bytes(columns));
  task_->operation.scan(rows_, columns.size(), results_, exclusive);
}

void Exchange::copyRows(const Matrix &from, Range rows, Range columns, const Matrix &to,
                        std::int64_t toRow) const {
  for (std::int64_t row = rows.begin; row < rows.end; ++row)
    std::memcpy(at(to, toRow + row - rows.begin, columns.begin), at(from, row, columns.begin),
                task_->bytes(columns));
}

std::byte *Exchange::at(const Matrix &matrix, std::int64_t row, std::int64_t column) const {
  return matrix.data + row * task_->bytes(matrix.columns) +
         task_->bytes({matrix.columns.begin, column});
}

Exchange::Matrix Exchange::freshMatrix(std::int64_t rowCount, Range columns) {
  turn_ = 1 - turn_;
  return {matrices_[turn_].reserve(rowCount * task_->bytes(columns)), columns};
}

Exchange::Matrix Exchange::resultMatrix(Range columns) {
  delivered_ =
      task_->operation.isDirect() && !columns.empty() && (columns & task_->wanted) == columns;
  return delivered_ ? Matrix{task_->outputAt(columns.begin), columns} : freshMatrix(1, columns);
}

} // namespace mpilint::reductions
