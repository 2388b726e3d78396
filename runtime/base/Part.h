// How a layer finds its share of the runtime's state without knowing the object that owns it.
#pragma once

#include "runtime/base/Layers.h"

namespace mpilint::base {

/// A member of `wrappers::Runtime`, which makes all of them in MPI_Init, in order. None is ever
/// destroyed, since a program may call MPI from the last destructor of the process.
template <class Derived> class Part {
public:
  Part(const Part &) = delete;
  Part &operator=(const Part &) = delete;

  static Derived &get() { return *static_cast<Derived *>(instance); }
  static bool exists() { return instance != nullptr; }

protected:
  Part() { instance = this; }
  ~Part() { instance = nullptr; }

private:
  static inline Part *instance = nullptr;
};

} // namespace mpilint::base
