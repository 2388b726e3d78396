// A summary as text.
#include "clang-plugin/analysis/facts/SummaryText.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include <set>

namespace mpilint {
namespace {

class SummaryPrinter {
public:
  SummaryPrinter(const Program &program, const Paths &paths, const Function &function)
      : program_(program), paths_(paths), function_(function) {}

  std::string text(PathId id) const {
    if (id == none)
      return "any communicator";
    const Path &path = paths_[id];
    switch (path.kind) {
    case Path::Kind::Local:
      return path.index == Function::resultLocal ? "result" : function_.locals[path.index];
    case Path::Kind::Global:
    case Path::Kind::Function:
    case Path::Kind::Handle:
      return program_.symbols[path.index].name;
    case Path::Kind::Group:
      return groupText(*paths_.groupOf(id));
    case Path::Kind::Field: {
      const llvm::StringRef name = program_.symbols[path.index].name;
      const bool isArrow = paths_[path.parent].kind == Path::Kind::Deref;
      return fmt::format("{}{}{}", text(isArrow ? paths_[path.parent].parent : path.parent),
                         isArrow ? "->" : ".", name.substr(name.rfind(':') + 1).str());
    }
    case Path::Kind::Item:
      return text(path.parent) + "[]";
    case Path::Kind::Size:
      return text(path.parent) + ".size()";
    case Path::Kind::Contents:
      return "all of " + text(path.parent);
    case Path::Kind::Deref:
      return "*" + text(path.parent);
    case Path::Kind::Fresh:
    case Path::Kind::Cell:
      break;
    }
    return "?";
  }

  static std::string text(Assumptions assumes) {
    std::vector<std::string_view> names;
    for (const AssumptionInfo &info : assumes.list())
      names.push_back(info.name);
    return names.empty() ? "" : fmt::format(" [{}]", fmt::join(names, " "));
  }

  std::string text(const Outcome &outcome) const {
    if (outcome.known.entry != none)
      return text(outcome.known.entry);
    if (outcome.known.target != none && paths_[outcome.known.target].kind >= Path::Kind::Group &&
        paths_[outcome.known.target].kind <= Path::Kind::Handle)
      return text(outcome.known.target);
    if (outcome.known.constant)
      return std::to_string(*outcome.known.constant);
    std::set<std::string> parts;
    for (const Leaf &leaf : outcome.leaves)
      parts.insert((leaf.kind == Leaf::Kind::Source       ? "the rank in " + text(leaf.path)
                    : leaf.kind == Leaf::Kind::Membership ? "membership of " + text(leaf.uniformOn)
                                                          : text(leaf.path)) +
                   text(leaf.assumes));
    if (parts.empty())
      return outcome.agreement == Agreement::None ? "uniform" : "agreed";
    return fmt::format("from {}", fmt::join(parts, ", "));
  }

private:
  std::string groupText(const Group &group) const {
    constexpr const char *kinds[] = {"world", "self", "duplicate", "split", "subset", "inter"};
    const char *kind = kinds[static_cast<unsigned>(group.kind)];
    return group.parent == none ? kind : fmt::format("{}({})", kind, text(group.parent));
  }

  const Program &program_;
  const Paths &paths_;
  const Function &function_;
};

} // namespace

std::string summaryText(const Program &program, const Paths &paths, FunctionId function,
                        const Summary &summary) {
  const SummaryPrinter printer(program, paths, program.functions[function]);
  std::set<std::string> lines;
  if (!summary.returns)
    lines.insert("ends the job");
  for (const Lane &lane : summary.collectives.lanes)
    lines.insert("collective on " + printer.text(lane.comm) + printer.text(lane.assumes));
  for (const Input &input : summary.inputs)
    lines.insert(
        fmt::format("needs {} uniform on {}", printer.text(input.path), printer.text(input.comm)));
  for (const Forwarded &forwarded : summary.forwarded)
    lines.insert(fmt::format("passes {} as the {} on {}", printer.text(forwarded.entry),
                             roleText(forwarded.role), printer.text(forwarded.comm)));
  for (const Effect &effect : summary.effects)
    lines.insert(fmt::format("sets {}: {}", printer.text(effect.path), printer.text(effect.value)));
  std::string text = program.nameOf(function) + ":\n";
  for (const std::string &line : lines)
    text += "  " + line + "\n";
  return text;
}

} // namespace mpilint
