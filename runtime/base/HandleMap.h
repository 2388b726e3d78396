// A map from MPI handles to objects, whose readers take no lock.
#pragma once

#include "runtime/base/Layers.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <type_traits>

namespace mpilint::base {

/// Handles are integers in one MPI and pointers in another.
template <class Handle> std::uintptr_t handleBits(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>)
    return reinterpret_cast<std::uintptr_t>(handle);
  else
    return static_cast<std::make_unsigned_t<Handle>>(handle);
}

/// Entries are reused and never freed, so a reader can always follow them. MPI forbids using a
/// handle while another thread frees it, so the entry that a reader is after holds still.
template <class Value, unsigned BucketBits> class HandleMap {
public:
  template <class Handle> Value *find(Handle handle) const {
    const std::uintptr_t key = handleBits(handle);
    for (const Entry *entry = buckets_[bucketOf(key)].load(std::memory_order_acquire); entry;
         entry = entry->next)
      if (entry->key.load(std::memory_order_acquire) == key)
        return entry->value.load(std::memory_order_acquire);
    return nullptr;
  }

  template <class Handle> void set(Handle handle, Value *value) {
    const std::uintptr_t key = handleBits(handle);
    const std::scoped_lock lock(writing_);
    std::atomic<Entry *> &bucket = buckets_[bucketOf(key)];
    Entry *chosen = nullptr;
    for (Entry *entry = bucket; entry; entry = entry->next) {
      if (entry->key == key) {
        entry->value = value;
        return;
      }
      if (!entry->value)
        chosen = entry;
    }
    if (!chosen) {
      bucket = new Entry{key, value, bucket};
      return;
    }
    chosen->key = key;
    chosen->value = value;
  }

  /// Leaves the entry alone if another thread has since been given the same handle.
  template <class Handle> void erase(Handle handle, Value *value) {
    const std::uintptr_t key = handleBits(handle);
    const std::scoped_lock lock(writing_);
    for (Entry *entry = buckets_[bucketOf(key)]; entry; entry = entry->next)
      if (entry->key == key && entry->value == value)
        entry->value = nullptr;
  }

private:
  struct Entry {
    std::atomic<std::uintptr_t> key;
    std::atomic<Value *> value;
    Entry *next;
  };

  static std::size_t bucketOf(std::uintptr_t key) {
    return std::uint64_t{key} * 0x9e3779b97f4a7c15 >> (64 - BucketBits);
  }

  std::array<std::atomic<Entry *>, std::size_t{1} << BucketBits> buckets_{};
  std::mutex writing_;
};

} // namespace mpilint::base
