// Undoes the names that Fortran compilers give to procedures.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mpilint::diagnosis {

/// "linalg::global_dot", for a symbol of gfortran, Flang or Intel's compilers; else null.
std::optional<std::string> demangleFortran(std::string_view symbol);

} // namespace mpilint::diagnosis
