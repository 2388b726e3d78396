#include "tools/diagnosis/PendingMessages.h"

#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

/// The one thing in which a message does not fit a receive, if there is just one.
std::optional<std::string_view> soleDifference(const Unreceived &message, int receiver,
                                               const RequestRecord &receive) {
  std::vector<std::string_view> differences;
  if (receive.peer != anyPeer && receive.peer != message.sender)
    differences.emplace_back("source");
  if (message.key.peer != receiver)
    differences.emplace_back("destination");
  if (receive.tag != anyTag && receive.tag != message.key.tag)
    differences.emplace_back("tag");
  if (receive.communicator != message.key.communicator)
    differences.emplace_back("communicator");
  return message.isExact() && differences.size() == 1 ? std::optional(differences[0])
                                                      : std::nullopt;
}

std::uint32_t countReceived(const RankSnapshot &receiver, const TrafficRecord::Key &key) {
  const auto counts = receiver.trafficWith(key.peer);
  const auto found = std::ranges::find(counts, key, &TrafficRecord::key);
  return found != counts.end() ? found->received : 0;
}

TrafficRecord::Key keyOf(const RequestRecord &receive) {
  return {receive.peer, receive.tag, receive.communicator};
}

/// One like those that were received before is meant for a later receive, not for this one.
bool isStray(const Snapshot &snapshot, const Unreceived &message) {
  const RankSnapshot &receiver = *snapshot.rank(message.key.peer);
  return !hasPendingReceive(receiver, message) &&
         countReceived(receiver, {message.sender, message.key.tag, message.key.communicator}) == 0;
}

const Stack &stackOfSend(SnapshotAnalysis &analysis, const Unreceived &message) {
  const MessageUse *use = lastSendOf(*analysis.snapshot.rank(message.sender), message);
  return analysis.places.stackAt(use != nullptr ? use->site : Site{message.sentAt});
}

Remark sentFrom(const Stack &stack, const Stack &receiver) {
  return {"sent from " + pathText(pathUpToFork(stack, receiver)), 1, mainFrame(stack),
          Remark::Kind::Pattern};
}

void tellLastMatch(SnapshotAnalysis &analysis, const StuckReceive &receive, Problem &problem) {
  const RequestRecord &request = *receive.request;
  const RankSnapshot *sender = analysis.snapshot.rank(request.peer);
  const std::uint32_t count = countReceived(*receive.rank, keyOf(request));
  const MessageUse *use =
      sender == nullptr || count == 0
          ? nullptr
          : lastSendOf(*sender,
                       {request.peer, {receive.rank->rank, request.tag, request.communicator}});
  // If other receives share the tag, the earlier messages may belong to another exchange.
  if (use == nullptr || std::ranges::any_of(receive.rank->messageUses, [&](const MessageUse &each) {
        return each.direction == Direction::Receive && each.key == keyOf(request) &&
               each.site.returnAddress != request.startedAt.returnAddress;
      }))
    return;
  problem.remarks.push_back(
      {fmt::format("Rank {} has received {} with tag {} from rank {} before, {}:",
                   receive.rank->rank, count == 1 ? "a message" : fmt::format("{} messages", count),
                   request.tag, request.peer, count == 1 ? "which was" : "some of them"),
       0,
       {},
       Remark::Kind::Pattern});
  problem.remarks.push_back(sentFrom(analysis.places.stackAt(use->site), *receive.stack));
}

} // namespace

bool hasPendingReceive(const RankSnapshot &receiver, const Unreceived &message) {
  return std::ranges::any_of(receiver.requests, [&](const RequestRecord &receive) {
    return receive.direction == Direction::Receive && receive.state == RequestState::Active &&
           (receive.peer == anyPeer || receive.peer == message.sender) &&
           message.mayHave(receive.communicator, receive.tag);
  });
}

const MessageUse *lastSendOf(const RankSnapshot &sender, const Unreceived &message) {
  const auto mayHold = [&](const MessageUse &use) {
    return use.direction == Direction::Send && use.key.peer == message.key.peer &&
           (message.isExact() ? use.key == message.key : use.key.bucket() == message.key.bucket());
  };
  const MessageUse *last = nullptr;
  for (const MessageUse &use : sender.messageUses)
    if (mayHold(use) && (last == nullptr || std::pair(use.key.isBucket(), use.latest) >
                                                std::pair(last->key.isBucket(), last->latest)))
      last = &use;
  return last;
}

bool explainNearMiss(SnapshotAnalysis &analysis, std::span<const StuckReceive> receives,
                     Problem &problem) {
  const Messages &messages = analysis.waits.messages();
  for (const auto [rank, receive, stack] : receives) {
    for (const auto candidates : {messages.to(rank->rank, receive->peer), messages.all()}) {
      for (const Unreceived &message : candidates) {
        const auto difference = soleDifference(message, rank->rank, *receive);
        if (!difference || !isStray(analysis.snapshot, message))
          continue;
        const StackFrame place = mainFrame(stackOfSend(analysis, message));
        problem.remarks.push_back(
            {fmt::format("The pending message nearest to what rank {} expects has another {}:",
                         rank->rank, *difference),
             0,
             {},
             Remark::Kind::Pattern});
        problem.remarks.push_back(
            {fmt::format("from rank {} to rank {}, tag {}, on {}, sent{}", message.sender,
                         message.key.peer, message.key.tag,
                         analysis.places.nameOf(message.key.communicator), atPlace(place)),
             1, place, Remark::Kind::Pattern});
        // A receive that has worked before may as well have lost its send.
        if (countReceived(*rank, keyOf(*receive)) == 0)
          problem.hint = fmt::format("check the {} of the send and of the receive", *difference);
        return true;
      }
    }
  }
  return false;
}

void tellTraffic(SnapshotAnalysis &analysis, std::span<const StuckReceive> receives,
                 Problem &problem) {
  constexpr std::size_t mostShown = 2;
  std::size_t shown = 0;
  for (const StuckReceive &receive : receives) {
    for (const Unreceived &message : analysis.waits.messages().to(receive.rank->rank, anyPeer)) {
      if (!message.isExact() || message.count <= 0 || hasPendingReceive(*receive.rank, message) ||
          ++shown > mostShown)
        continue;
      problem.remarks.push_back(
          {fmt::format("Rank {} has not received {} from rank {}, tag {}, on {}:", message.key.peer,
                       message.count == 1 ? "a message" : fmt::format("{} messages", message.count),
                       message.sender, message.key.tag,
                       analysis.places.nameOf(message.key.communicator)),
           0,
           {},
           Remark::Kind::Pattern});
      problem.remarks.push_back(sentFrom(stackOfSend(analysis, message), *receive.stack));
    }
  }
  if (!receives.empty())
    tellLastMatch(analysis, receives.front(), problem);
}

} // namespace mpilint::diagnosis
