// The constant records that frames and branch counts refer to: one table per compiled unit.
#pragma once

#include <cstdint>
#include <mpilint/Frames.h>
#include <string>
#include <vector>

namespace mpilint {

/// Each table is the zlib-compressed content of an ELF note, which survives stripping.
inline constexpr const char *siteNoteSection = ".note.mpilint";
inline constexpr const char *siteNoteOwner = "mpilint";
inline constexpr std::uint32_t siteTableVersion = 1; ///< The note's type.

struct SiteTable {
  /// A branch, and the way that it must go.
  struct Guard {
    std::uint32_t branch = 0; ///< Index in the routine.
    std::uint32_t way = 0;    ///< 1 if true, 0 if false; or the number of a `switch`'s arm.
    bool operator==(const Guard &) const = default;
  };

  struct Branch {
    enum Flag : std::uint16_t {
      Counted = 1,       ///< Its outcomes are recorded.
      RankDependent = 2, ///< The static analysis says so.
      Loop = 4,          ///< It can end a loop.
      Switch = 8,
      ErrorExit = 16,       ///< One way never returns, and only that way is counted.
      LooksLocal = 32,      ///< Its condition comes from something named like a rank.
      ChoosesArgument = 64, ///< It decides a number that is passed on the way to a collective.
      SetsFlag = 128,       ///< It stands for one arm, which sets a flag; only that is counted.
      MaySleep = 256,       ///< Its count is given up if it runs far more often than MPI is called.
    };
    /// Above this, `flags` holds a hash of the flag that the branch sets or else reads, or 0.
    static constexpr unsigned tagShift = 16;
    std::uint32_t line = 0;
    std::uint32_t flags = 0;
    std::vector<Guard> guards;
  };

  /// A function of the source.
  struct Routine {
    std::string name;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    BranchId firstBranch = 0; ///< The others follow by index. 0 if none is counted.
    std::vector<Branch> branches;
  };

  /// A call in the source.
  struct Place {
    std::uint32_t routine = 0;
    std::uint32_t line = 0;
    /// How many places back the call is that this one was inlined into; 0 if there is none.
    std::uint32_t inlinedAt = 0;
    std::uint32_t movesStack = 0; ///< The callee's stack need not touch the caller's.
    std::vector<Guard> guards;
  };

  /// A function of the binary. A site's index is that of its innermost place.
  struct Function {
    FunctionId id = 0;
    std::uint32_t routine = 0;
    std::vector<Place> places;
  };

  std::string directory; ///< What relative file names start from.
  std::vector<std::string> files;
  std::vector<Routine> routines;
  std::vector<Function> functions;
};

/// Walks a table in stored order, for a writer or a reader. `Archive` has `number`, `id`, `text`,
/// `count` (of a vector) and `offset` (a number near another one). Like values are kept together,
/// and lines are differences, because that compresses better.
template <class Archive> void transfer(Archive &archive, SiteTable &table) {
  const auto guards = [&](std::vector<SiteTable::Guard> &list, std::uint32_t &near) {
    archive.count(list);
    for (SiteTable::Guard &guard : list) {
      archive.offset(guard.branch, near);
      archive.number(guard.way);
      near = guard.branch;
    }
  };
  archive.text(table.directory);
  archive.count(table.files);
  for (std::string &file : table.files)
    archive.text(file);

  archive.count(table.routines);
  for (SiteTable::Routine &routine : table.routines)
    archive.text(routine.name);
  std::uint32_t line = 0;
  for (SiteTable::Routine &routine : table.routines) {
    archive.number(routine.file);
    archive.offset(routine.line, line);
    archive.number(routine.firstBranch);
    archive.count(routine.branches);
    line = routine.line;
    for (SiteTable::Branch &branch : routine.branches) {
      archive.offset(branch.line, line);
      line = branch.line;
    }
  }
  for (SiteTable::Routine &routine : table.routines) {
    std::uint32_t index = 0;
    for (SiteTable::Branch &branch : routine.branches) {
      std::uint32_t near = index++;
      archive.number(branch.flags);
      guards(branch.guards, near);
    }
  }

  archive.count(table.functions);
  std::uint32_t routine = 0;
  for (SiteTable::Function &function : table.functions) {
    archive.offset(function.routine, routine);
    routine = function.routine;
    archive.count(function.places);
    for (SiteTable::Place &place : function.places) {
      archive.offset(place.routine, routine);
      archive.number(place.inlinedAt);
      archive.number(place.movesStack);
      routine = place.routine;
    }
  }
  std::vector<std::uint32_t> lines;
  for (const SiteTable::Routine &each : table.routines)
    lines.push_back(each.line);
  for (SiteTable::Function &function : table.functions) {
    for (SiteTable::Place &place : function.places) {
      archive.offset(place.line, lines.at(place.routine));
      lines[place.routine] = place.line;
    }
  }
  std::vector<std::uint32_t> branches(table.routines.size());
  for (SiteTable::Function &function : table.functions)
    for (SiteTable::Place &place : function.places)
      guards(place.guards, branches[place.routine]);
  for (SiteTable::Function &function : table.functions)
    archive.id(function.id);
}

} // namespace mpilint
