#include "runtime/recorder/LiveHandles.h"

namespace mpilint::recorder {

HandlesRecord &LiveHandles::recordOf(HandleKind kind, Site site) {
  // A recursion has countless paths. Past this many, new ones are told apart only by their ends.
  constexpr std::size_t mostPaths = 2048;
  const Call call = thisThread().current.call;
  if (places_.size() >= mostPaths && !places_.contains({call, site.returnAddress, site.path}))
    site.path = 0;
  HandlesRecord *&record = places_[{call, site.returnAddress, site.path}];
  if (record == nullptr) {
    record = &records_.add();
    *record = {site, 0, call, kind};
  }
  return *record;
}

void LiveHandles::add(HandleKind kind, std::uintptr_t handle, PathId path) {
  const std::lock_guard lock(mutex_);
  HandlesRecord &record = recordOf(kind, {thisThread().current.returnAddress, path});
  Share &share = shares_[{kind, handle, &record}];
  share = {share.count + 1, ++serial_};
  ++record.live;
  ++count_;
}

void LiveHandles::remove(HandleKind kind, std::uintptr_t handle) {
  const std::lock_guard lock(mutex_);
  auto latest = shares_.end();
  for (auto share = shares_.lower_bound({kind, handle, nullptr});
       share != shares_.end() && std::get<0>(share->first) == kind &&
       std::get<1>(share->first) == handle;
       ++share)
    if (latest == shares_.end() || share->second.serial > latest->second.serial)
      latest = share;
  if (latest == shares_.end())
    return;
  --std::get<2>(latest->first)->live;
  --count_;
  if (--latest->second.count == 0)
    shares_.erase(latest);
}

} // namespace mpilint::recorder
