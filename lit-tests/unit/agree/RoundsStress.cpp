// Runs the slot protocol with threads as ranks, on seeded placements and with random delays.
// Every round's total is checked, while communicators come and go and their blocks are reused.
#include "runtime/agreement/Rounds.h"
#include "runtime/base/Hash.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <thread>

using namespace mpilint;
using namespace mpilint::agreement;

namespace {

void require(bool holds, const char *what) {
  if (holds)
    return;
  std::printf("wrong: %s\n", what);
  std::fflush(stdout);
  std::_Exit(1);
}

struct Job {
  std::vector<int> nodeOf;
  std::vector<SlotArea *> areas;
  int rankWithoutRoom = -1;

  /// Stands in for MPI. Its lock would hide races, so jobs on one node never take it.
  std::mutex mailMutex;
  std::map<std::tuple<CommunicatorId, std::uint64_t, int, int>, Tally> mail;
};

class Link final : public RoundLink {
public:
  Link(Job &job, CommunicatorId id, int rank, bool givesUp)
      : job_(job), id_(id), rank_(rank), givesUp_(givesUp) {}

  bool keepWaiting() override {
    std::this_thread::yield();
    return !givesUp_;
  }

  bool exchange(int peer, std::uint64_t round, const Tally *out, Tally *in) override {
    std::unique_lock lock(job_.mailMutex);
    if (out)
      job_.mail[{id_, round, rank_, peer}] = *out;
    while (in) {
      if (auto letter = job_.mail.extract({id_, round, peer, rank_})) {
        *in = letter.mapped();
        break;
      }
      lock.unlock();
      if (!keepWaiting())
        return false;
      lock.lock();
    }
    return true;
  }

private:
  Job &job_;
  CommunicatorId id_;
  int rank_;
  bool givesUp_;
};

MemberPlaces placesOf(const Job &job, int rank) {
  MemberPlaces places;
  std::map<int, std::size_t> nodes;
  for (int other = 0; other < static_cast<int>(job.nodeOf.size()); ++other) {
    if (nodes.emplace(job.nodeOf[other], places.leaders.size()).second)
      places.leaders.push_back(other);
    if (other == rank)
      places.self = places.mates.size();
    if (job.nodeOf[other] == job.nodeOf[rank])
      places.mates.push_back(job.areas[other]);
  }
  places.node = nodes[job.nodeOf[rank]];
  return places;
}

void runRank(Job &job, int rank, unsigned seed) {
  constexpr int communicators = 25;
  constexpr int callsEach = 20;
  const int size = static_cast<int>(job.nodeOf.size());
  const MemberPlaces places = placesOf(job, rank);
  SlotPool pool(*job.areas[rank], [&](void *, std::size_t) { return rank != job.rankWithoutRoom; });
  std::mt19937 script(seed);
  std::mt19937 delays(seed * 100 + rank);

  for (CommunicatorId id = 1; id <= communicators; ++id) {
    Rounds rounds(id, places, pool);
    const std::uint64_t releasedFrom = id % 8 == 0 ? 1 + script() % callsEach : UINT64_MAX;
    for (std::uint64_t number = 1; number <= callsEach; ++number) {
      if (delays() % 16 == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(delays() % 100));
      const auto valueOf = [&](int member) { return mix(id, number, member); };
      const unsigned kind = script() % 3;
      if (kind == 2) {
        require(rounds.start(number, mix(id, number)), "equal starts");
        continue;
      }
      const Wait wait = kind == 0 ? Wait::Added : Wait::Needed;
      Link link(job, id, rank, wait == Wait::Added && number >= releasedFrom);
      Payload payload{};
      const std::uint64_t mine = valueOf(rank);
      std::memcpy(payload.bytes.data(), &mine, sizeof mine);
      Tally total{{mine, 1, 0}, PathDigest::of(rank + 1)};
      if (!rounds.meet(number, wait, total, link, &payload)) {
        require(wait == Wait::Added && number >= releasedFrom, "a release");
        continue;
      }
      if (job.rankWithoutRoom >= 0) {
        require(total.flags == Tally::NoRoom, "all learn that one has no room");
        break;
      }
      std::uint64_t sum = 0;
      for (int member = 0; member < size; ++member) {
        const std::uint64_t theirs = valueOf(member);
        sum += theirs;
        if (wait == Wait::Needed && places.leaders.size() == 1)
          require(std::memcmp(&rounds.payloadOf(member), &theirs, sizeof theirs) == 0, "a payload");
      }
      require(total.flags == 0 && total.balance.shapes == sum, "the sum");
      require(total.balance.amounts == std::uint64_t(size), "each member counts once");
      require(total.paths == PathDigest{1, PathId(size)}, "the paths");
    }
  }
  require(pool.area().used < communicators / 2 || job.rankWithoutRoom >= 0, "blocks are reused");
}

} // namespace

int main() {
  for (unsigned seed = 1; seed <= 24; ++seed) {
    std::mt19937 random(seed);
    Job job;
    const int size = 2 + static_cast<int>(random() % 8);
    const int nodes = seed % 3 == 1 ? 1 : 2 + static_cast<int>(random() % 6);
    // One mapping for all, zeroed as the node's file is.
    auto *mapping = static_cast<std::byte *>(std::calloc(size + 1, sizeof(SlotArea)));
    auto *areas =
        reinterpret_cast<SlotArea *>(mapping + (-reinterpret_cast<std::uintptr_t>(mapping) & 63));
    for (int rank = 0; rank < size; ++rank) {
      job.nodeOf.push_back(rank < 2 ? 0 : static_cast<int>(random() % nodes));
      job.areas.push_back(areas + rank);
    }
    if (seed > 20)
      job.rankWithoutRoom = static_cast<int>(seed % 2);
    std::vector<std::thread> ranks;
    for (int rank = 0; rank < size; ++rank)
      ranks.emplace_back(runRank, std::ref(job), rank, seed);
    for (std::thread &rank : ranks)
      rank.join();
    std::free(mapping);
  }
  std::puts("all rounds add up");
}
