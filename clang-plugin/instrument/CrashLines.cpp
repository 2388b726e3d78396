// Turns the locations that the passes asked for into a small line table that places a crash.
#include "clang-plugin/instrument/CrashLines.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <map>
#include <set>

using namespace llvm;

namespace mpilint {
namespace {

// Sizes are known only after code generation. These are averages over C and C++ codes on x86-64.
constexpr std::size_t bytesPerInstruction = 4;
constexpr std::size_t bytesPerRow = 6;
constexpr std::size_t bytesPerFunction = 32;
constexpr std::size_t bytesPerInlinedCall = 48;
constexpr std::size_t bytesPerUnit = 200;
constexpr std::size_t budgetPercent = 4;

/// The most for one unit. That of `main` always gets it, which the padding of a binary's segments
/// all but hides.
constexpr std::size_t mostBytes = 2000;

/// A call that was inlined. All is copied out, since the locations do not outlive their stripping.
struct InlinedCall {
  std::string callee;
  DIFile *file = nullptr; ///< Of the call, like the line.
  unsigned line = 0;
  auto operator<=>(const InlinedCall &) const = default;
};
using InlinedCalls = std::vector<InlinedCall>; ///< Outermost first.

/// From this instruction on, the function is at this line.
struct Row {
  const Instruction *start = nullptr;
  DIFile *file = nullptr;
  unsigned line = 0;
  InlinedCalls inlinedBy;
};

struct FunctionLines {
  Function *function = nullptr;
  std::size_t bytes = 0;
  std::vector<Row> rows;
};

std::size_t bytesOf(const std::vector<Row> &rows) {
  std::set<InlinedCall> calls;
  for (const Row &row : rows)
    calls.insert(row.inlinedBy.begin(), row.inlinedBy.end());
  return bytesPerFunction + (bytesPerRow * rows.size()) + (bytesPerInlinedCall * calls.size());
}

bool mayCrash(const Instruction &instruction) {
  if (const Value *address = getLoadStorePointerOperand(&instruction))
    return !instruction.hasMetadata(LLVMContext::MD_nosanitize) &&
           !isa<AllocaInst, GlobalVariable>(address->stripInBoundsConstantOffsets());
  if (instruction.isIntDivRem())
    return !isa<Constant>(instruction.getOperand(1));
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsic->mayReadOrWriteMemory() && !intrinsic->isAssumeLikeIntrinsic();
  return isa<CallBase, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

const DILocation *ownPlace(const DILocation *place, const Survey &survey) {
  while (place && survey.standard.contains(place->getScope()->getSubprogram()))
    place = place->getInlinedAt();
  return place;
}

InlinedCalls inlinedCallsOf(const DILocation *place, const Survey &survey) {
  InlinedCalls calls;
  while (const DILocation *caller = ownPlace(place->getInlinedAt(), survey)) {
    const StringRef name = place->getScope()->getSubprogram()->getName();
    calls.insert(calls.begin(), {name.take_until([](char c) { return c == '<'; }).str(),
                                 caller->getFile(), caller->getLine()});
    place = caller;
  }
  return calls;
}

std::vector<Row> rowsOf(const Function &function, const Survey &survey) {
  std::vector<Row> rows;
  for (const Instruction &instruction : instructions(function)) {
    const DILocation *place =
        mayCrash(instruction) ? ownPlace(instruction.getDebugLoc(), survey) : nullptr;
    if (!place || place->getLine() == 0)
      continue;
    Row row{&instruction, place->getFile(), place->getLine(), inlinedCallsOf(place, survey)};
    if (rows.empty() || rows.back().line != row.line || rows.back().file != row.file ||
        rows.back().inlinedBy != row.inlinedBy)
      rows.push_back(std::move(row));
  }
  return rows;
}

/// The cheapest functions first, so that the budget covers as many as it can.
std::vector<FunctionLines> chooseLines(Module &module, const Survey &survey, std::size_t spent) {
  std::vector<FunctionLines> all;

  for (Function &function : module)
    if (std::vector<Row> rows = rowsOf(function, survey); !rows.empty())
      all.push_back({&function, bytesOf(rows), std::move(rows)});

  const Function *main = module.getFunction("main");
  const std::size_t share =
      module.getInstructionCount() * bytesPerInstruction * budgetPercent / 100;
  const std::size_t left = share - std::min(share, spent + bytesPerUnit);
  std::size_t budget = main && !main->isDeclaration() ? mostBytes : std::min(left, mostBytes);
  sort(all, [](const FunctionLines &a, const FunctionLines &b) {
    return std::pair(a.bytes, a.function->getName()) < std::pair(b.bytes, b.function->getName());
  });
  std::size_t count = 0;
  for (; count < all.size() && all[count].bytes <= budget; ++count)
    budget -= all[count].bytes;
  all.resize(count);
  return all;
}

void setBackEndDefault(StringRef name, StringRef value) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (option && option->getNumOccurrences() == 0)
    option->addOccurrence(0, name, value);
}

void attach(const FunctionLines &lines, DIBuilder &builder) {
  const Row &first = lines.rows.front();
  const auto newFunction = [&](StringRef name) {
    return builder.createFunction(first.file, name, "", first.file, first.line,
                                  builder.createSubroutineType(builder.getOrCreateTypeArray({})),
                                  first.line, DINode::FlagZero, DISubprogram::SPFlagDefinition);
  };
  // Its symbol names it.
  DISubprogram *source = newFunction("");
  lines.function->setSubprogram(source);
  std::map<std::string, DISubprogram *> callees;
  const auto locationOf = [&](const Row &row) {
    DISubprogram *function = source;
    DILocation *caller = nullptr;
    const auto at = [&](DIFile *file, unsigned line) {
      DILocalScope *scope = function;
      if (file != first.file)
        scope = builder.createLexicalBlockFile(function, file);
      return DILocation::get(source->getContext(), line, 0, scope, caller);
    };
    for (const InlinedCall &call : row.inlinedBy) {
      caller = at(call.file, call.line);
      DISubprogram *&callee = callees[call.callee];
      function = callee = callee ? callee : newFunction(call.callee);
    }
    return at(row.file, row.line);
  };
  DILocation *place = locationOf(first);
  auto next = lines.rows.begin();
  for (Instruction &instruction : instructions(*lines.function)) {
    if (next != lines.rows.end() && next->start == &instruction)
      place = locationOf(*next++);
    instruction.setDebugLoc(place);
  }
}

} // namespace

void dropIdleLocations(Module &module) {
  // Its rows would not fit the budget, however well it is optimised.
  constexpr unsigned hopelessSize = 2500;
  for (Function &function : module) {
    const bool isHopeless = function.getInstructionCount() > hopelessSize;
    for (Instruction &instruction : instructions(function))
      if (!isa<CallBase>(instruction) && (isHopeless || !mayCrash(instruction)))
        instruction.setDebugLoc({});
  }
}

void keepOnlyCrashLines(Module &module, const Survey &survey, std::size_t spentBytes) {
  const std::vector<FunctionLines> chosen = chooseLines(module, survey, spentBytes);
  const DICompileUnit *unit =
      chosen.empty() ? nullptr : chosen.front().function->getSubprogram()->getUnit();
  StripDebugInfo(module);
  if (!unit)
    return;
  // The back end would mark each instruction that it makes up, which doubles the table, and would
  // follow every register for the sake of variables, of which there are none.
  setBackEndDefault("use-unknown-locations", "Disable");
  setBackEndDefault("experimental-debug-variable-locations", "false");
  DIBuilder builder(module);
  builder.createCompileUnit(unit->getSourceLanguage(), unit->getFile(), "", true, "", 0, "",
                            DICompileUnit::LineTablesOnly, 0, false, false,
                            DICompileUnit::DebugNameTableKind::None);
  for (const FunctionLines &lines : chosen)
    attach(lines, builder);
  builder.finalize();
}

} // namespace mpilint
