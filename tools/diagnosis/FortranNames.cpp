#include "tools/diagnosis/FortranNames.h"

#include <algorithm>

namespace mpilint::diagnosis {
namespace {

/// These compilers write the user's names in lower case, so capitals are their own marks.
bool isMark(char letter) { return letter >= 'A' && letter <= 'Z'; }

std::string replaced(std::string text, std::string_view mark) {
  for (std::size_t at = 0; (at = text.find(mark, at)) != text.npos;)
    text.replace(at, mark.size(), "::");
  return text;
}

/// "__linalg_MOD_dot", or "__linalg.part_MOD_dot" in a submodule. The optimiser may add ".isra.0".
std::optional<std::string> fromGfortran(std::string_view symbol) {
  const std::size_t mark = symbol.find("_MOD_");
  if (!symbol.starts_with("__") || mark == symbol.npos)
    return std::nullopt;
  return replaced(
      replaced(std::string(symbol.substr(0, symbol.find('.', mark)).substr(2)), "_MOD_"), ".");
}

/// "_QMlinalgSpartFouterPinner": a module, a submodule, a host and the procedure, all but the last
/// of them optional.
std::optional<std::string> fromFlang(std::string_view symbol) {
  if (!symbol.starts_with("_Q") || symbol.find('P') == symbol.npos)
    return std::nullopt;
  std::string name;
  for (const char letter : symbol.substr(0, symbol.find('.')).substr(2)) {
    if (!isMark(letter))
      name += letter;
    else if (std::string_view("MSFP").find(letter) == symbol.npos)
      return std::nullopt;
    else if (!name.empty() && !name.ends_with(':'))
      name += "::";
  }
  return name;
}

/// "linalg_mp_dot_", "linalg.part_mp_dot_", or "outer_IP_inner_".
std::optional<std::string> fromIntel(std::string_view symbol) {
  if (symbol.starts_with('_') || !symbol.ends_with('_'))
    return std::nullopt;
  symbol.remove_suffix(1);
  std::string name = replaced(std::string(symbol), "_IP_");
  if (const std::size_t mark = name.find("_mp_"); mark != name.npos)
    name.replace(mark, 4, "::");
  if (name == symbol || std::ranges::any_of(name, isMark))
    return std::nullopt;
  return replaced(name, ".");
}

} // namespace

std::optional<std::string> demangleFortran(std::string_view symbol) {
  for (const auto scheme : {fromGfortran, fromFlang, fromIntel})
    if (auto name = scheme(symbol))
      return name;
  return std::nullopt;
}

} // namespace mpilint::diagnosis
