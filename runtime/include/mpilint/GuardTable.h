// What a unit that is built with `--predict` tells of its guards, and of what its functions call.
#pragma once

#include <array>
#include <cstdint>
#include <mpilint/Guards.h>
#include <string>
#include <vector>

namespace mpilint {

/// It is stored as a site table is. The note's type is 0x100 plus the table's version.
inline constexpr std::uint32_t guardNoteType = 0x101;

/// Names and files are indices in `texts`, whose first is empty.
struct GuardTable {
  /// A call that may lead to a collective, or end the job.
  struct Step {
    enum Flag : std::uint8_t {
      PassesWorld = 1, ///< An argument is MPI_COMM_WORLD.
      PassesSelf = 2,
      Collective = 4, ///< By an annotation or the project file, as is the next.
      EndsJob = 8,
      Ignored = 16, ///< By a comment.
    };
    std::uint32_t symbol = 0; ///< Empty for a call through a pointer.
    std::uint32_t line = 0;
    std::uint32_t flags = 0;
  };

  /// The steps from a branch to its join, or through a whole function, by their index in it.
  struct Side {
    enum Flag : std::uint8_t {
      Fails = 1,   ///< It is an error exit.
      Repeats = 2, ///< It may lead back to its branch.
    };
    std::uint32_t flags = 0;
    std::vector<std::uint32_t> certain; ///< In their order.
    std::vector<std::uint32_t> possible;
  };

  struct Guard {
    GuardId id = 0;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    std::array<Side, 2> sides; ///< If false, and if true.
  };

  struct Routine {
    enum Flag : std::uint8_t { Local = 1, NeverReturns = 2 };
    std::uint32_t symbol = 0;
    std::uint32_t name = 0;
    std::uint32_t file = 0;
    std::uint32_t flags = 0;
    std::vector<Step> steps;
    Side body;
    std::vector<Guard> guards;
  };

  struct Comparison {
    /// The orders of left and right in which it holds.
    enum Order : std::uint8_t { Less = 1, Equal = 2, Greater = 4 };
    /// With left and right swapped.
    static constexpr unsigned mirrored(unsigned orders) {
      return (orders & Equal) | (orders & Less ? Greater : 0) | (orders & Greater ? Less : 0);
    }

    ComparisonId id = 0;
    std::uint32_t orders = 0;
    std::uint32_t isUnsigned = 0;
    std::uint32_t unit = 1; ///< The left operand counts bytes, and an element has so many.
    std::uint32_t left = 0; ///< As the source spells them. Empty if that is not known.
    std::uint32_t right = 0;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
  };

  std::vector<std::string> texts;
  std::vector<Routine> routines;
  std::vector<Comparison> comparisons;
  std::uint32_t mentionsSelf = 0; ///< Whether the unit uses MPI_COMM_SELF.
};

/// As for a site table.
template <class Archive> void transfer(Archive &archive, GuardTable &table) {
  const auto numbers = [&](auto &...values) { (archive.number(values), ...); };
  const auto side = [&](GuardTable::Side &each) {
    archive.number(each.flags);
    for (std::vector<std::uint32_t> *steps : {&each.certain, &each.possible}) {
      archive.count(*steps);
      for (std::uint32_t near = 0; std::uint32_t &step : *steps) {
        archive.offset(step, near);
        near = step;
      }
    }
  };
  archive.number(table.mentionsSelf);
  archive.count(table.texts);
  for (std::string &text : table.texts)
    archive.text(text);
  archive.count(table.routines);
  for (GuardTable::Routine &routine : table.routines) {
    numbers(routine.symbol, routine.name, routine.file, routine.flags);
    archive.count(routine.steps);
    for (GuardTable::Step &step : routine.steps)
      numbers(step.symbol, step.line, step.flags);
    side(routine.body);
    archive.count(routine.guards);
    for (GuardTable::Guard &guard : routine.guards) {
      archive.id(guard.id);
      numbers(guard.line, guard.column);
      for (GuardTable::Side &each : guard.sides)
        side(each);
    }
  }
  archive.count(table.comparisons);
  for (GuardTable::Comparison &each : table.comparisons) {
    archive.id(each.id);
    numbers(each.orders, each.isUnsigned, each.unit, each.left, each.right, each.file, each.line);
  }
}

} // namespace mpilint
