#include "tools/diagnosis/PythonTerms.h"

#include "runtime/base/Spelling.h"
#include "tools/diagnosis/SourceLine.h"

#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

struct ObjectMethod {
  std::string_view name;
  bool isCollective;
  std::string_view parts; ///< The MPI calls that it may make, without their prefix.
};

constexpr std::string_view reductionParts =
    "Comm_dup Send Recv Sendrecv Isend Wait Probe Mprobe Mrecv Bcast Gather Gatherv Allgather "
    "Allgatherv";
constexpr ObjectMethod objectMethods[] = {
    {"barrier", true, "Barrier"},
    {"bcast", true, "Bcast"},
    {"gather", true, "Gather Gatherv"},
    {"scatter", true, "Scatter Scatterv"},
    {"allgather", true, "Allgather Allgatherv"},
    {"alltoall", true, "Alltoall Alltoallv"},
    {"neighbor_allgather", true, "Neighbor_allgather Neighbor_allgatherv"},
    {"neighbor_alltoall", true, "Neighbor_alltoall Neighbor_alltoallv"},
    {"send", false, "Send"},
    {"ssend", false, "Ssend"},
    {"recv", false, "Recv Probe Mprobe Mrecv"},
    {"sendrecv", false, "Isend Wait Recv Probe Mprobe Mrecv"},
    {"allreduce", true, reductionParts},
    {"reduce", true, reductionParts},
    {"scan", true, reductionParts},
    {"exscan", true, reductionParts},
};

bool isNameLetter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// "Bcast", from "thread 1: MPI_Bcast_c(...)".
std::string_view mpiCallIn(std::string_view activity) {
  const std::size_t prefix = activity.find("MPI_");
  std::string_view name = prefix == activity.npos ? "" : activity.substr(prefix + 4);
  name = name.substr(0, std::ranges::find_if_not(name, isNameLetter) - name.begin());
  return name.ends_with("_c") ? name.substr(0, name.size() - 2) : name;
}

/// What lies from `open` up to `close`, with `open`.
std::string_view textFrom(std::string_view text, std::string_view open, std::string_view close) {
  const std::string_view rest = text.substr(std::min(text.find(open), text.size()));
  return rest.substr(0, rest.find_first_of(close));
}

bool isCollectiveMethod(std::string_view method) {
  return std::ranges::find(objectMethods, method, &ObjectMethod::name)->isCollective;
}

void nameObjectCall(Party &party, const ThreadSnapshot &thread) {
  const ObjectCall call = findObjectCall(party.stack, party.activity);
  if (call.text.empty() || party.activity.find("outside MPI") != party.activity.npos)
    return;
  const std::string activity = party.activity;
  const std::size_t start = activity.find("MPI_");
  party.activity = activity.substr(0, start) + call.text;
  if (!isCollectiveMethod(call.method)) {
    party.activity += activity.substr(std::min(activity.find('(', start), activity.size()));
    return;
  }
  if (const auto root = textFrom(activity, "root=", ",)");
      !root.empty() &&
      (call.method == "bcast" || call.method == "gather" || call.method == "scatter"))
    party.activity += fmt::format("({})", root);
  // A reduction goes on in a communicator of mpi4py's own, which the script does not know.
  if (thread.current.call == Call::Comm_dup || !call.method.ends_with("reduce"))
    party.activity += textFrom(activity, ", #", "");
  std::erase_if(party.details, [](const std::string &text) { return text.starts_with("pending"); });
}

bool isCollector(const StackFrame &frame) { return frame.function == collectorFrame; }

bool explainException(const Snapshot &snapshot, Problem &problem) {
  constexpr std::size_t mostShown = 3;
  std::map<std::string, RankSet> ranksOfException;
  RankSet all;
  for (const RankSnapshot &rank : snapshot.ranks) {
    for (const ThreadSnapshot &thread : rank.threads) {
      if (thread.exception.empty())
        continue;
      all.add(rank.rank);
      if (ranksOfException.size() < mostShown || ranksOfException.contains(thread.exception))
        ranksOfException[thread.exception].add(rank.rank);
    }
  }
  if (all.empty())
    return false;
  // The hint and the first remarks would otherwise describe only what came of it.
  std::vector<Remark> remarks;
  for (const auto &[exception, ranks] : ranksOfException)
    remarks.push_back(
        {fmt::format("An exception ended the script on {}: {}", ranks.text(), exception)});
  problem.remarks.insert(problem.remarks.begin(), remarks.begin(), remarks.end());
  if (all.size() < snapshot.ranks.size() && problem.kind != IncidentKind::Killed)
    problem.hint =
        "let all ranks know of the error and raise it together, or start the script with "
        "'python -m mpi4py', which ends the job at an exception";
  return true;
}

bool explainCollector(Problem &problem) {
  for (const Party &party : problem.parties) {
    const auto collector = std::ranges::find_if(party.stack, isCollector);
    if (collector == party.stack.end() || party.activity.find("outside MPI") != party.activity.npos)
      continue;
    const bool hasDestructor = collector != party.stack.begin() && collector[-1].line != 0;
    problem.remarks.insert(
        problem.remarks.begin(),
        {fmt::format("On {}, Python's garbage collector {}. It runs at other times on each rank.",
                     party.ranks.text(),
                     hasDestructor ? fmt::format("ran {} at {}", collector[-1].function,
                                                 placeText(collector[-1]))
                                   : "is destroying an object"),
         0, hasDestructor ? collector[-1] : StackFrame{}});
    problem.hint = "make no collective call in a destructor: release such objects explicitly, at "
                   "the same point on all ranks";
    return true;
  }
  return false;
}

} // namespace

ObjectCall findObjectCall(const Stack &stack, std::string_view activity) {
  if (stack.empty() || !stack.front().callsMpi4py)
    return {};
  const std::string line = sourceLine(stack.front());
  const std::string_view part = mpiCallIn(activity);
  // The line may make that call itself, on a buffer.
  if (line.find(fmt::format(".{}(", part)) != line.npos)
    return {};
  for (const ObjectMethod &method : objectMethods) {
    const std::size_t dot = line.find(fmt::format(".{}(", method.name));
    if (dot == line.npos || std::ranges::count(splitWords(method.parts, " "), part) == 0)
      continue;
    std::size_t start = dot;
    while (start > 0 && (isNameLetter(line[start - 1]) || line[start - 1] == '.'))
      --start;
    const bool isNamed = start != dot && line[start] != '.';
    return {fmt::format("{}.{}", isNamed ? line.substr(start, dot - start) : "Comm", method.name),
            std::string(method.name)};
  }
  return {};
}

void putInPythonTerms(Party &party, const ThreadSnapshot &thread) {
  nameObjectCall(party, thread);
  if (!thread.exception.empty())
    party.activity +=
        ", after an uncaught " + thread.exception.substr(0, thread.exception.find(':'));
}

void explainInPythonTerms(const Snapshot &snapshot, Problem &problem) {
  const bool isStandstill =
      problem.kind == IncidentKind::CollectiveMismatch || problem.kind == IncidentKind::Deadlock ||
      problem.kind == IncidentKind::ReliesOnBuffering || problem.kind == IncidentKind::LateRank;
  if ((isStandstill || problem.severity == Severity::Error) && explainException(snapshot, problem))
    return;
  if (!isStandstill)
    return;
  if (const std::size_t call = problem.message.find(" in MPI_");
      problem.kind == IncidentKind::LateRank && call != problem.message.npos &&
      !problem.parties.empty())
    if (const ObjectCall whole = findObjectCall(problem.parties[0].stack, problem.message);
        !whole.text.empty())
      problem.message.replace(call + 4, 4 + mpiCallIn(problem.message).size(), whole.text);
  const bool hidesMessages = std::ranges::any_of(problem.parties, [](const Party &party) {
    return std::ranges::any_of(objectMethods, [&](const ObjectMethod &method) {
      return method.parts == reductionParts && !party.stack.empty() &&
             party.stack.front().callsMpi4py &&
             party.activity.find(fmt::format(".{}", method.name)) != party.activity.npos;
    });
  });
  if (explainCollector(problem) || hidesMessages) {
    // Those speak of messages and of communicators that are not the script's to order.
    std::erase_if(problem.remarks,
                  [](const Remark &remark) { return remark.kind == Remark::Kind::Pattern; });
    if (hidesMessages && !problem.hint.empty() && !problem.hint.starts_with("make no"))
      problem.hint = "all members must make the same collectives in the same order";
  }
}

} // namespace mpilint::diagnosis
