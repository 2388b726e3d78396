#include "tools/diagnosis/Symbols.h"

#include "runtime/base/Files.h"
#include "runtime/record/Chunks.h"
#include "tools/diagnosis/FortranNames.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <filesystem>
#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

/// "ns::f<int>(int) const" becomes "ns::f<int>".
std::string withoutParameters(std::string name) {
  const std::size_t close = name.rfind(')');
  if (close == name.npos || name.find("::", close) != name.npos)
    return name;
  int depth = 0;
  for (std::size_t i = close + 1; i-- > 0;) {
    depth += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (depth == 0)
      return name.substr(0, i);
  }
  return name;
}

std::string functionName(Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  const char *name = dwarf_diename(die);
  const char *linkage = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
  // Fortran adds an underscore to a procedure that is in no module.
  if (linkage != nullptr && (name == nullptr || linkage != std::string(name) + '_'))
    return symbolText(linkage);
  // A named class's operator has a linkage name.
  return name == nullptr ? "" : std::string_view(name) == "operator()" ? "(lambda)" : name;
}

Dwarf_Word numberOf(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

/// Appends the functions that hold the address, outermost first. Unlike dwarf_getscopes, it also
/// finds the members of local classes, such as lambdas, whose code lies outside their parent's.
bool findFunctions(Dwarf_Die *parent, Dwarf_Addr address, std::vector<Dwarf_Die> &functions) {
  Dwarf_Die die;
  for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    const bool holds = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
                       dwarf_haspc(&die, address) == 1;
    if (holds)
      functions.push_back(die);
    if (findFunctions(&die, address, functions) || holds)
      return true;
  }
  return false;
}

std::string sourcePath(Dwarf_Die *unit, const char *file) {
  Dwarf_Attribute attribute;
  const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return file == nullptr
             ? ""
             : (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

} // namespace

std::string demangle(const char *name) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), &std::free);
  std::string plain = text ? withoutParameters(text.get()) : name;
  constexpr std::string_view noise = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = plain.find(noise)) != plain.npos;)
    plain.erase(at, noise.size());
  return plain;
}

std::string symbolText(const std::string &symbol) {
  return symbol.starts_with("_Z") ? demangle(symbol.c_str())
                                  : demangleFortran(symbol).value_or(symbol);
}

class Symbols::File {
public:
  explicit File(const Module &module) {
    // The standard callback would also ask debuginfod servers, from inside a failing job.
    static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = dwfl_build_id_find_debuginfo,
                                          .section_address = dwfl_offline_section_address,
                                          .debuginfo_path = nullptr};
    std::error_code error;
    if (!std::filesystem::is_regular_file(module.path, error))
      return;
    session_.reset(dwfl_begin(&callbacks));
    module_ = dwfl_report_elf(session_.get(), "", module.path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);

    const unsigned char *id = nullptr;
    GElf_Addr ignored = 0;
    if (module_ != nullptr && dwfl_module_getelf(module_, &ignored) != nullptr) {
      const int size = std::max(dwfl_module_build_id(module_, &id, &ignored), 0);
      if (module.buildId != 0 &&
          load<std::uint64_t>(std::as_bytes(std::span(id, size))) != module.buildId)
        module_ = nullptr;
    }
  }

  bool isUsable() const { return module_ != nullptr; }

  Stack framesAt(Dwarf_Addr address) const {
    if (module_ == nullptr)
      return {{}};
    Stack frames = sourceFrames(address);
    if (frames.empty())
      frames.emplace_back();
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const char *name =
        dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
    // The symbol is qualified even where the debug information has no linkage name.
    const bool mangled = name != nullptr && symbolText(name) != name;
    if (name != nullptr && offset < symbol.st_size && (mangled || frames.back().function.empty()))
      frames.back().function = symbolText(name);
    return frames;
  }

private:
  Stack sourceFrames(Dwarf_Addr address) const {
    // Clang writes no index of addresses, so each unit is asked.
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = nullptr;
    do
      unit = dwfl_module_nextcu(module_, unit, &bias);
    while (unit != nullptr && dwarf_haspc(unit, address - bias) != 1);
    if (unit == nullptr)
      return {};

    StackFrame frame;
    if (Dwarf_Line *line = dwarf_getsrc_die(unit, address - bias)) {
      frame.file = sourcePath(unit, dwarf_linesrc(line, nullptr, nullptr));
      dwarf_lineno(line, &frame.line);
    }
    std::vector<Dwarf_Die> functions;
    findFunctions(unit, address - bias, functions);
    if (functions.empty())
      return {frame};
    Dwarf_Files *files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    Stack frames;
    for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
      frame.function = functionName(&*function);
      frames.push_back(frame);
      frame.file = sourcePath(
          unit, dwarf_filesrc(files, numberOf(&*function, DW_AT_call_file), nullptr, nullptr));
      frame.line = static_cast<int>(numberOf(&*function, DW_AT_call_line));
    }
    return frames;
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, &dwfl_end};
  Dwfl_Module *module_ = nullptr;
};

Symbols::Symbols(const std::vector<Module> &modules) : modules_(modules) {}
Symbols::~Symbols() = default;

const Stack &Symbols::framesAt(Address returnAddress) {
  const auto [entry, isNew] = frames_.try_emplace(returnAddress);
  if (!isNew || moduleOf(returnAddress) >= modules_.size())
    return entry->second;
  const Module &module = modules_[moduleOf(returnAddress)];
  if (!module.function.empty())
    return entry->second = {
               {module.function, module.path, static_cast<int>(offsetOf(returnAddress))}};
  std::unique_ptr<File> &file = files_[moduleOf(returnAddress)];
  if (!file) {
    file = std::make_unique<File>(module);
    if (!file->isUsable())
      gaps_.push_back(fmt::format("'{}' is gone or has been rebuilt, so its places have no names.",
                                  module.path));
  }
  entry->second = file->framesAt(offsetOf(returnAddress) - 1);
  for (StackFrame &frame : entry->second)
    if (frame.line == 0)
      frame.file = fmt::format("{}+{:#x}", fileNameOf(module.path), offsetOf(returnAddress) - 1);
  return entry->second;
}

bool Symbols::isScript(Address address) const {
  return moduleOf(address) < modules_.size() && !modules_[moduleOf(address)].function.empty();
}

std::string_view Symbols::pathOf(Address address) const {
  return moduleOf(address) < modules_.size() ? modules_[moduleOf(address)].path
                                             : std::string_view();
}

bool Symbols::isPlumbing(Address address) const {
  constexpr std::string_view prefixes[] = {
      "libmpi.",    "libmpi_",    "libmpich",    "libmpifort", "libmpicxx", "libmpilint",
      "libopen-",   "mca_",       "libmca_",     "libuc",      "libfabric", "libc.so",
      "libc-",      "libpthread", "libgcc_s",    "libstdc++",  "libc++",    "libgfortran.",
      "linux-vdso", "ld-linux",   "libpython3",  "python3.",   "libffi.",   "libasan.",
      "libtsan.",   "libubsan.",  "libclang_rt."};
  if (moduleOf(address) >= modules_.size())
    return true;
  if (isScript(address))
    return false;
  const std::string_view name = fileNameOf(modules_[moduleOf(address)].path);
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

} // namespace mpilint::diagnosis
