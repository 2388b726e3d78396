// A growing array whose elements stay where they are. std::deque takes a block for every few
// elements of this size, and a division for every look-up.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace mpilint {

template <class Element> class Pool {
public:
  Pool() = default;
  Pool(const Pool &) = delete;
  Pool &operator=(const Pool &) = delete;
  ~Pool() {
    for (std::size_t i = 0; i < size_; ++i)
      std::destroy_at(&(*this)[i]);
    for (Element *block : blocks_)
      std::allocator<Element>().deallocate(block, blockSize);
  }

  Element &operator[](std::size_t i) const { return blocks_[i / blockSize][i % blockSize]; }
  std::size_t size() const { return size_; }

  template <class... Arguments> Element &add(Arguments... arguments) {
    if (size_ % blockSize == 0)
      blocks_.push_back(std::allocator<Element>().allocate(blockSize));
    return *std::construct_at(&(*this)[size_++], arguments...);
  }

private:
  static constexpr std::size_t blockSize = 256;

  llvm::SmallVector<Element *, 4> blocks_;
  std::size_t size_ = 0;
};

} // namespace mpilint
