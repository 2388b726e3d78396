// What a diagnosis found, as data. Text, JSON, SARIF and HTML are all rendered from it.
#pragma once

#include "runtime/record/Incident.h"
#include "runtime/snapshot/RankSet.h"
#include "tools/diagnosis/Layer.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mpilint::diagnosis {

struct StackFrame {
  std::string function; ///< Empty if unknown. "..." stands for frames that were not recorded.
  std::string file;     ///< The source path; or, if `line` is 0, "module+0xoffset" or nothing.
  int line = 0;
  bool callsMpi4py = false; ///< A frame of a script, from which mpi4py made the MPI call.
  auto operator<=>(const StackFrame &) const = default;
};

/// Innermost frame first, without the frames of MPI and of the runtime.
using Stack = std::vector<StackFrame>;

/// Of Python's standard library, or of an installed package.
bool isInPythonPackage(const StackFrame &frame);

/// The innermost frame that has a line and is no such package's; or else the innermost of all.
StackFrame mainFrame(const Stack &stack);

/// "solver.cpp:140", without the folder.
std::string placeText(const StackFrame &frame);

enum class Severity : std::uint8_t { Warning, Error };

/// Ranks that are doing the same thing in the same place.
struct Party {
  RankSet ranks;
  std::string activity; ///< Such as "MPI_Allreduce(count=1, MPI_DOUBLE, MPI_SUM)".
  Stack stack{};
  std::vector<std::string> details{}; ///< Labels, awaited requests, whom they wait for.
};

struct Remark {
  std::string text;   ///< One line, which spells out its place itself.
  int depth = 0;      ///< 1 for a line that belongs to the one before.
  StackFrame place{}; ///< If it has a line, that line of source is shown.
};

struct Problem {
  IncidentKind kind{};
  Severity severity = Severity::Error;
  std::string message;
  std::vector<Party> parties{}; ///< The most telling first. Text shows only the first few.
  std::vector<Remark> remarks{};
  std::string hint{};
};

/// Ranks that wait alike are one vertex, and there are at most a few dozen.
struct WaitGraph {
  struct Vertex {
    RankSet ranks;
    std::string activity;
    StackFrame place;
    bool waiting = false;
    bool deadlocked = false;
  };
  struct Edge {
    std::size_t from = 0; ///< The vertex that waits.
    std::size_t to = 0;
    std::string reason;
    bool anyOf = false; ///< One of the vertex's edges is enough, as for a wildcard receive.
  };
  std::vector<Vertex> vertices;
  std::vector<Edge> edges;
};

/// The last collectives of ranks that made the same ones from the same places.
struct TimelineRow {
  struct Event {
    std::string communicator;
    std::uint64_t number = 0;
    std::string call;
    StackFrame place;
    bool differs = false; ///< Another row has another call or path at this number.
  };
  RankSet ranks;
  std::vector<Event> events; ///< Oldest first.
};

/// All threads' stacks, merged from `main` inwards. A leaf's function is what the threads are
/// doing.
struct StackTree {
  StackFrame frame;
  RankSet ranks;
  std::vector<StackTree> children; ///< The odd ones out first.
};

/// Like requests, started from one place.
struct PendingRequests {
  RankSet ranks;
  std::size_t count = 0;
  std::string description; ///< Of the first of them.
  StackFrame startedAt;
  bool awaited = false;
};

struct Setting {
  struct Value {
    std::string text; ///< "(unset)" for ranks without it.
    RankSet ranks;
  };
  std::string name;
  std::vector<Value> values; ///< More than one if it differs between ranks.
};

/// Where to point a debugger for a rank that others wait for.
struct AbsentRank {
  int rank = 0;
  std::string host;
  int process = 0;
};

struct JobSummary {
  std::string id;
  std::string program;
  std::string library;
  std::int64_t startedAt = 0; ///< In seconds since 1970.
  int ranks = 0;
  int nodes = 0;
  std::string state; ///< One sentence, such as whether it is moving.
};

struct Report {
  JobSummary job;
  std::vector<Problem> problems;
  WaitGraph waits;
  std::vector<TimelineRow> timeline; ///< The smallest groups first; at most a few dozen.
  StackTree stacks;                  ///< The root has no frame.
  std::vector<PendingRequests> requests;
  std::vector<AbsentRank> absent;
  std::vector<Setting> settings;
  std::vector<std::string> gaps; ///< What is missing from the record, a sentence each.
  std::string savedAt;           ///< The argument for `mpi-lint report`, if there is one.
};

} // namespace mpilint::diagnosis
