#include "tools/diagnosis/MessageTypes.h"

#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

using Uses = std::vector<const MessageUse *>;

/// The messages from one rank to another that can be compared only together.
struct Channel {
  int sender = 0;
  int receiver = 0;
  CommunicatorId communicator = 0;
  std::int64_t tag = 0;
  auto operator<=>(const Channel &) const = default;
};

Channel channelOf(const Snapshot &snapshot, int rank, const MessageUse &use) {
  const RankSnapshot *peer = snapshot.rank(use.key.peer);
  const TrafficRecord::Key theirs{rank, use.key.tag, use.key.communicator};
  const bool isExact = !use.key.isBucket() && peer != nullptr &&
                       std::ranges::binary_search(peer->traffic, theirs, {}, &TrafficRecord::key);
  const bool sends = use.direction == Direction::Send;
  return {sends ? rank : use.key.peer, sends ? use.key.peer : rank,
          isExact ? use.key.communicator : TrafficRecord::bucketed,
          isExact ? use.key.tag : static_cast<std::int64_t>(use.key.bucket())};
}

/// The places on one side that have moved more bytes of a type than the other side knows of. One
/// that has moved just that many is taken to be the only one.
Uses oddUses(const Uses &uses, Direction side) {
  std::map<std::uint64_t, std::int64_t> surplus;
  for (const MessageUse *use : uses)
    surplus[use->fingerprint] += use->direction == side ? use->bytes : -use->bytes;
  Uses odd;
  Uses exact;
  for (const MessageUse *use : uses) {
    if (use->direction == side && use->bytes != 0 && surplus[use->fingerprint] > 0)
      odd.push_back(use);
    if (use->direction == side && use->bytes != 0 && surplus[use->fingerprint] == use->bytes)
      exact.push_back(use);
  }
  return exact.empty() ? odd : exact;
}

std::string typeText(const MessageUse &use) {
  return use.element == TypeCode::Derived ? "a struct" : typeName(use.element);
}

void addParties(SymbolizedSnapshot &places, const Uses &uses, const RankSet &ranks,
                Problem &problem) {
  constexpr std::size_t mostPlaces = 3;
  for (const MessageUse *use : std::span(uses).first(std::min(uses.size(), mostPlaces)))
    problem.parties.push_back(
        {ranks,
         fmt::format("{}, as {}", describeMessages(places, use->call, use->key, use->direction),
                     typeText(*use)),
         places.stackAt(use->site)});
  if (uses.size() > 1)
    problem.remarks.push_back(
        {fmt::format("{} {} have the same peer and tag, and the fault may be at any of them.",
                     uses.size(), uses[0]->direction == Direction::Send ? "sends" : "receives")});
}

struct OddPair {
  Uses sends;
  Uses receives;
  std::vector<int> senders{};
  std::vector<int> receivers{};
};

} // namespace

std::vector<Problem> explainMessageTypes(SnapshotAnalysis &analysis, std::uint32_t buckets) {
  const Snapshot &snapshot = analysis.snapshot;
  std::map<Channel, Uses> channels;
  for (const RankSnapshot &rank : snapshot.ranks)
    for (const MessageUse &use : rank.messageUses)
      if ((buckets >> use.key.bucket() & 1) != 0)
        channels[channelOf(snapshot, rank.rank, use)].push_back(&use);

  std::map<std::pair<Address, Address>, OddPair> pairs;
  for (const auto &[channel, uses] : channels) {
    const OddPair odd{oddUses(uses, Direction::Send), oddUses(uses, Direction::Receive)};
    if (odd.sends.empty() || odd.receives.empty())
      continue;
    const std::pair key(odd.sends[0]->site.returnAddress, odd.receives[0]->site.returnAddress);
    OddPair &known = pairs.try_emplace(key, odd).first->second;
    known.senders.push_back(channel.sender);
    known.receivers.push_back(channel.receiver);
  }

  std::vector<Problem> problems;
  for (const auto &[key, odd] : pairs) {
    const MessageUse &send = *odd.sends[0];
    const MessageUse &receive = *odd.receives[0];
    Problem &problem = problems.emplace_back(Problem{
        .kind = IncidentKind::MessageTypeMismatch,
        .severity = Severity::Warning,
        .message = fmt::format("a message was sent as {} and received as {}", typeText(send),
                               send.element == receive.element ? "another" : typeText(receive)),
        .hint = "MPI converts nothing: send and receive the same sequence of basic types"});
    addParties(analysis.places, odd.sends, RankSet(odd.senders), problem);
    addParties(analysis.places, odd.receives, RankSet(odd.receivers), problem);
  }
  return problems;
}

} // namespace mpilint::diagnosis
