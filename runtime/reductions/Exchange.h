// Carries out a reduction by messages, a step at a time, without ever waiting.
#pragma once

#include "runtime/reductions/Task.h"

#include <memory>

namespace mpilint::reductions {

class Exchange {
public:
  /// `task` and `layout` must outlive it. `comm` has the ranks of the world.
  void start(const Task &task, const Layout &layout, MPI_Comm comm, int tag);
  /// Does what can be done now. True once the result is delivered and every message has left.
  bool advance();

private:
  /// Memory that is kept from one step and one reduction to the next.
  class Scratch {
  public:
    /// Loses the contents.
    std::byte *reserve(std::int64_t bytes);

  private:
    std::unique_ptr<std::byte[]> memory_;
    std::int64_t capacity_ = 0;
  };

  struct Matrix {
    std::byte *data = nullptr;
    Range columns;
  };

  void beginSegment();
  void beginStep(const RouteStage &step);
  void endStep(const RouteStage &step);
  void combine(const RouteStage &step);
  void copyRows(const Matrix &from, Range rows, Range columns, const Matrix &to,
                std::int64_t toRow) const;
  std::byte *at(const Matrix &matrix, std::int64_t row, std::int64_t column) const;
  Matrix freshMatrix(std::int64_t rowCount, Range columns);
  Matrix resultMatrix(Range columns);

  const Task *task_ = nullptr;
  const Layout *layout_ = nullptr;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int tag_ = 0;

  Route route_;
  Range segment_;
  std::size_t step_ = 0;
  Matrix held_;
  bool delivered_ = false; ///< Whether `held_` is in the program's buffer.
  std::array<Scratch, 2> matrices_;
  std::size_t turn_ = 0;
  Scratch outgoing_;
  Scratch incoming_;
  std::byte *staged_ = nullptr;
  std::vector<MPI_Request> requests_;
  std::vector<const std::byte *> rows_;
  std::vector<std::byte *> results_;
};

} // namespace mpilint::reductions
