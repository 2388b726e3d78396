// Turns the locations that the passes asked for into a small line table that places a crash.
#include "clang-plugin/instrument/CrashLines.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace mpilint {
namespace {

// Sizes are known only after code generation. These are averages over C and C++ codes on x86-64.
constexpr std::size_t bytesPerInstruction = 4;
constexpr std::size_t bytesPerRow = 6;
constexpr std::size_t bytesPerFunction = 32;
constexpr std::size_t bytesPerUnit = 200;
constexpr std::size_t budgetPercent = 4;

/// The most for one unit. That of `main` always gets it, which the padding of a binary's segments
/// all but hides.
constexpr std::size_t mostBytes = 2000;

/// From this instruction on, the function is at this line.
struct Row {
  const Instruction *start = nullptr;
  DIFile *file = nullptr;
  unsigned line = 0;
};

struct FunctionLines {
  Function *function = nullptr;
  std::vector<Row> rows;

  [[nodiscard]] std::size_t bytes() const { return bytesPerFunction + (bytesPerRow * rows.size()); }
};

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

std::vector<Row> rowsOf(const Function &function, const Survey &survey) {
  std::vector<Row> rows;
  for (const Instruction &instruction : instructions(function)) {
    const DILocation *place = instruction.getDebugLoc();
    if (!place || !mayCrash(instruction))
      continue;
    while (place && survey.standard.contains(place->getScope()->getSubprogram()))
      place = place->getInlinedAt();
    if (place && place->getLine() != 0 &&
        (rows.empty() || rows.back().line != place->getLine() ||
         rows.back().file != place->getFile()))
      rows.push_back({&instruction, place->getFile(), place->getLine()});
  }
  return rows;
}

/// The cheapest functions first, so that the budget covers as many as it can.
std::vector<FunctionLines> chooseLines(Module &module, const Survey &survey, std::size_t spent) {
  std::vector<FunctionLines> all;

  for (Function &function : module)
    if (std::vector<Row> rows = rowsOf(function, survey); !rows.empty())
      all.push_back({&function, std::move(rows)});

  const Function *main = module.getFunction("main");
  const std::size_t share =
      module.getInstructionCount() * bytesPerInstruction * budgetPercent / 100;
  const std::size_t left = share - std::min(share, spent + bytesPerUnit);
  std::size_t budget = main && !main->isDeclaration() ? mostBytes : std::min(left, mostBytes);
  sort(all, [](const FunctionLines &a, const FunctionLines &b) {
    return std::pair(a.rows.size(), a.function->getName()) <
           std::pair(b.rows.size(), b.function->getName());
  });
  std::size_t count = 0;
  for (; count < all.size() && all[count].bytes() <= budget; ++count)
    budget -= all[count].bytes();
  all.resize(count);
  return all;
}

void setBackEndDefault(StringRef name, StringRef value) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (option && option->getNumOccurrences() == 0)
    option->addOccurrence(0, name, value);
}

/// Without inlined scopes, which would cost more than the lines.
void attach(const FunctionLines &lines, DIBuilder &builder) {
  const Row &first = lines.rows.front();
  DISubprogram *source =
      builder.createFunction(first.file, "", "", first.file, first.line,
                             builder.createSubroutineType(builder.getOrCreateTypeArray({})),
                             first.line, DINode::FlagZero, DISubprogram::SPFlagDefinition);
  lines.function->setSubprogram(source);
  const auto locationOf = [&](const Row &row) {
    DILocalScope *scope = source;
    if (row.file != first.file)
      scope = builder.createLexicalBlockFile(source, row.file);
    return DILocation::get(source->getContext(), row.line, 0, scope);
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
