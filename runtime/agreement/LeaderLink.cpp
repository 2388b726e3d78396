#include "runtime/base/Hash.h"
#include "runtime/library/PrivateWorld.h"

#include "runtime/agreement/LeaderLink.h"

#include <map>

namespace mpilint::agreement {
namespace {

/// The tag is only a hash of the communicator, so the message says what it is for.
struct Subject {
  CommunicatorId id;
  std::uint64_t round;
  std::int64_t sender;

  auto operator<=>(const Subject &) const = default;
};

struct Message {
  Subject subject;
  Tally tally;
};

/// What one thread has received and another waits for, since their communicators share a tag.
class StrayMessages {
public:
  void add(const Message &message) {
    const std::lock_guard lock(mutex_);
    tallies_.emplace(message.subject, message.tally);
  }
  std::optional<Tally> take(const Subject &subject) {
    const std::lock_guard lock(mutex_);
    const auto found = tallies_.extract(subject);
    return found ? std::optional(found.mapped()) : std::nullopt;
  }

private:
  std::mutex mutex_;
  std::map<Subject, Tally> tallies_;
};

/// Never destroyed: programs call MPI from their own static destructors.
StrayMessages &strayMessages() {
  static auto *messages = new StrayMessages;
  return *messages;
}

/// Cancels the request once `isStillWanted` says no. False if that has worked.
template <class IsStillWanted> bool complete(MPI_Request &request, IsStillWanted isStillWanted) {
  // A pause costs more than a test, and the answer is usually a few tests away.
  const unsigned testsPerPause = placement().oversubscribed ? 1 : 8;
  MPI_Status status;
  int isCancelled = 0;
  unsigned tests = 0;
  for (int done = 0; PMPI(Test)(&request, &done, &status), done == 0;)
    if (++tests % testsPerPause == 0 && !isStillWanted() && std::exchange(isCancelled, 1) == 0)
      PMPI(Cancel)(&request);
  if (isCancelled != 0)
    PMPI(Test_cancelled)(&status, &isCancelled);
  return isCancelled == 0;
}

} // namespace

bool LeaderLink::keepWaiting() {
  loop_.pause();
  return wait_ == Wait::Needed || !loop_.released();
}

bool LeaderLink::exchange(int worldRank, std::uint64_t round, const Tally *out, Tally *in) {
  const int tagCount = PrivateWorld::get().highestTag - FirstRoundTag;
  const int tag = FirstRoundTag + static_cast<int>(mix(id_, 0) % tagCount);
  MPI_Request request = MPI_REQUEST_NULL;
  if (out) {
    const Message message{{id_, round, placement().rank}, *out};
    PMPI(Isend)(&message, sizeof message, MPI_BYTE, worldRank, tag, privateWorld(), &request);
    complete(request, [&] { return keepWaiting(), true; });
  }
  if (!in)
    return true;

  const Subject wanted{id_, round, worldRank};
  std::optional<Tally> answer;
  bool isReleased = false;
  const auto isStillWanted = [&] {
    isReleased |= !keepWaiting();
    if (!answer)
      answer = strayMessages().take(wanted);
    return !answer && !isReleased;
  };
  while (!answer && !isReleased) {
    Message message{};
    PMPI(Irecv)(&message, sizeof message, MPI_BYTE, worldRank, tag, privateWorld(), &request);
    if (!complete(request, isStillWanted))
      continue;
    if (message.subject == wanted)
      answer = message.tally;
    else
      strayMessages().add(message);
  }
  if (answer)
    *in = *answer;
  return answer.has_value();
}

} // namespace mpilint::agreement
