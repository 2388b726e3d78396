// Folds the machinery between a Python script and MPI out of a stack.
#pragma once

#include "tools/diagnosis/Symbols.h"

namespace mpilint::diagnosis {

/// Whether the address lies in mpi4py, or in what Cython or pybind11 wrote for an extension.
bool isPythonGlue(Symbols &symbols, Address address);

/// Of each library without lines, only the function by which it was entered.
std::vector<Address> libraryEntries(Symbols &symbols, std::span<const Address> native);

/// `native` holds the addresses further in than `script`.
void appendScriptFrames(Symbols &symbols, std::span<const Address> native,
                        std::span<const Address> script, Stack &stack);

} // namespace mpilint::diagnosis
