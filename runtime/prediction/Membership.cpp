#include "runtime/prediction/Membership.h"

#include "runtime/prediction/OpenGuards.h"
#include "runtime/recorder/Job.h"

#include <utility>

namespace mpilint::prediction {
namespace {

std::atomic<bool> madeSmallerCommunicator = false;

} // namespace

bool Membership::mayRestOn(const Compared &compared) const {
  return isUnknown || std::ranges::any_of(values, [&](std::int64_t value) {
           return value == compared.left || value == compared.right;
         });
}

Membership membershipOf(Call call, const Members &members, const Membership *parent) {
  if (members.size() < placement().size)
    madeSmallerCommunicator = true;
  Membership membership = parent != nullptr ? *parent : Membership();
  membership.isUnknown |= callInfo(call).has(Role::Group) || call == Call::Intercomm_merge;
  if (call != Call::Comm_split)
    return membership;
  if (guardThread == nullptr || !std::exchange(guardThread->isColourKnown, false))
    membership.isUnknown = true;
  else
    for (const std::int64_t value : std::exchange(guardThread->colourTests, {}))
      membership.values.push_back(value);
  return membership;
}

bool hasMadeSmallerCommunicator() { return madeSmallerCommunicator; }

} // namespace mpilint::prediction
