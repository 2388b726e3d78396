// What a diagnosis found, as data. Text, JSON, SARIF and HTML are all rendered from it.
#pragma once

#include "runtime/record/Incident.h"
#include "runtime/record/Suppressions.h"
#include "runtime/snapshot/RankSet.h"
#include "tools/diagnosis/Layer.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mpilint::diagnosis {

struct StackFrame {
  std::string function; ///< Empty if unknown. "..." stands for frames that were not recorded.
  std::string file;     ///< The source path; or, if `line` is 0, "module+0xoffset" or nothing.
  int line = 0;
  bool callsMpi4py = false;   ///< A frame of a script, from which mpi4py made the MPI call.
  bool inLibrary = false;     ///< Of an installed library or package, and so not the user's own.
  bool sourceChanged = false; ///< The file is newer than the code that ran, so it is not quoted.
  bool isLastCall = false;    ///< The function crashed on an unknown line, after the call on this.
  std::string module{};       ///< The path of its program or library, if `line` is 0.
  auto operator<=>(const StackFrame &) const = default;
};

/// Innermost frame first, without the frames of MPI and of the runtime.
using Stack = std::vector<StackFrame>;

/// The innermost of the user's own frames, preferably with a line; or else the innermost of all.
StackFrame mainFrame(const Stack &stack);

/// The outermost of the library frames above the main frame: what the user's code called. Or null.
const StackFrame *libraryCall(const Stack &stack);

/// "solver.cpp:140", without the folder.
std::string placeText(const StackFrame &frame);

/// From the call out to the function in which the two stacks part, cut to a few frames.
Stack pathUpToFork(const Stack &stack, const Stack &other);

/// "sum comm.c:12 < main main.c:40".
std::string pathText(const Stack &path);

/// Whether a rule for that check matches a function, a file or a FILE:LINE of the stack.
bool matches(const Suppressions &suppressions, IncidentKind kind, const Stack &stack);

enum class Severity : std::uint8_t { Warning, Error };

/// Ranks that are doing the same thing in the same place.
struct Party {
  RankSet ranks;
  std::string activity; ///< Such as "MPI_Allreduce(count=1, MPI_DOUBLE, MPI_SUM)".
  Stack stack{};
  std::vector<std::string> details{}; ///< Labels, awaited requests, whom they wait for.
  bool failed = false;                ///< These are the threads that crashed or got an error.
};

struct Remark {
  enum class Kind : std::uint8_t {
    Note,
    Branch,    ///< The record shows that this branch parted the ranks.
    Candidate, ///< One of the problem's candidates did.
    Pattern,   ///< A reading of the waits, which gives way to a better known cause.
  };

  std::string text;   ///< One line, which spells out its place itself.
  int depth = 0;      ///< 1 for a line that belongs to the one before.
  StackFrame place{}; ///< If it has a line, that line of source is shown.
  Kind kind = Kind::Note;
};

/// A collective that a problem speaks of.
struct CollectiveMark {
  CommunicatorId communicator = 0;
  std::uint64_t number = 0;
  /// Who came by which path. It may be older than the recent calls that the record keeps.
  std::vector<std::pair<RankSet, Stack>> paths{};
};

struct Problem {
  IncidentKind kind{};
  Severity severity = Severity::Error;
  std::string message;
  std::vector<Party> parties{}; ///< The most telling first. Text shows only the first few.
  std::vector<Remark> remarks{};
  std::string hint{};
  std::optional<CollectiveMark> mismatch{};
  std::optional<CollectiveMark> parting{}; ///< The first that the ranks reached by different paths.
};

/// The one place that stands for the problem. It is empty if no party has a stack.
StackFrame placeOf(const Problem &problem);

/// Ranks that wait alike are one vertex, and there are at most a few dozen.
struct WaitGraph {
  struct Vertex {
    RankSet ranks;
    std::string activity;
    StackFrame place;
    bool waiting = false;
    bool deadlocked = false;
    bool failed = false;
    std::vector<std::string> details{};
  };
  struct Edge {
    std::size_t from = 0; ///< The vertex that waits.
    std::size_t to = 0;
    std::string reason;
    bool anyOf = false; ///< One of the vertex's edges is enough, as for a wildcard receive.
  };
  std::vector<Vertex> vertices;
  std::vector<Edge> edges;
  std::size_t omitted = 0; ///< Groups that are not drawn.
};

/// The last collectives on one communicator.
struct Timeline {
  struct Step {
    std::uint64_t number = 0;
    std::vector<std::string> marks{}; ///< What the problems say of it.
  };
  struct Event {
    std::uint64_t number = 0;
    std::string call; ///< With its arguments, where ranks disagree. Empty if it is too old.
    StackFrame place;
    Stack path{};         ///< Up to the fork, if another row came by another path.
    bool differs = false; ///< Another row has another call or path at this number.
    bool current = false; ///< The ranks are still in it.
  };
  /// Ranks that made the same calls from the same places.
  struct Row {
    RankSet ranks;
    std::uint64_t started = 0;   ///< They have not reached the steps after this.
    std::vector<Event> events{}; ///< Oldest first.
  };

  std::string communicator;
  std::vector<Step> steps{};
  std::vector<Row> rows{}; ///< The smallest first; at most a few dozen.
  std::size_t omitted = 0; ///< Rows that are left out.
};

/// All threads' stacks, merged from `main` inwards. A leaf's function is what the threads are
/// doing.
struct StackTree {
  StackFrame frame;
  RankSet ranks;
  std::vector<StackTree> children; ///< The odd ones out first.
};

/// Equal requests, started from one place.
struct PendingRequests {
  RankSet ranks;
  std::size_t count = 0;
  std::string description;
  StackFrame startedAt;
  bool awaited = false;
  bool failed = false;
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
  std::string state;    ///< One sentence, such as whether it is moving.
  std::string path{};   ///< Of the program, if it is known.
  std::string record{}; ///< Where `mpi-lint report` has read it.
};

struct Report {
  JobSummary job;
  std::vector<Problem> problems;
  WaitGraph waits;
  std::vector<Timeline> timelines; ///< The most telling first; at most a few.
  StackTree stacks;                ///< The root has no frame.
  std::vector<PendingRequests> requests;
  std::vector<AbsentRank> absent;
  std::vector<Setting> settings;
  std::vector<std::string> gaps; ///< What is missing from the record, a sentence each.
  std::string savedAt;           ///< The argument for `mpi-lint report`, if there is one.
};

} // namespace mpilint::diagnosis
