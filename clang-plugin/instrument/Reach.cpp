// Tells which calls of a unit may lead to MPI.
#include "clang-plugin/instrument/Reach.h"

#include "clang-plugin/project/Names.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <mpilint/Calls.h>

using namespace llvm;

namespace mpilint {
namespace {

constexpr StringRef modelledAttribute = "mpilint-collective";

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

/// Library calls that run the program's own code, or in which a late rank is often found.
bool runsOrWaits(StringRef name) {
  return name == "exit" || name == "system" || name == "read" || name == "fread" ||
         startsWithAny(name, {"__kmpc_fork_call", "__kmpc_omp_task", "__kmpc_barrier",
                              "_ZNSt6thread4join", "_ZNSt18condition_variable4wait"});
}

Reach reachOfDeclaration(const Function &function) {
  const StringRef name = function.getName();
  if (name == "llvm.coro.resume" || name == "llvm.coro.destroy")
    return Reach::Unknown;
  if (function.isIntrinsic() || function.onlyReadsMemory())
    return Reach::Nothing;
  if (const std::optional<Call> call = findCall(name)) {
    const CallInfo &info = callInfo(*call);
    if (info.isCollective())
      return Reach::Collective;
    return info.family >= Family::Clock ? Reach::Nothing : Reach::Unknown;
  }
  if (runsOrWaits(name))
    return Reach::Unknown;
  if (isLibraryName(function) || wrapsLibrary(function))
    return Reach::Nothing;
  return function.hasFnAttribute(modelledAttribute) || mentionsOneOf(name, collectiveWords)
             ? Reach::Likely
             : Reach::Unknown;
}

/// The bodies that the standard library lends for inlining, such as its streams', make virtual
/// calls that would count as unknown in every function that prints.
bool isOpaque(const Function &function) {
  return function.isDeclaration() ||
         (function.hasAvailableExternallyLinkage() && isLibraryName(function));
}

/// As `qsort` does. The C++ ABI's functions take destructors, but only to keep them.
bool takesCallback(const CallBase &call, const Function &callee) {
  return any_of(call.args(), [](const Use &argument) { return isa<Function>(argument); }) &&
         !callee.isIntrinsic() && !callee.getName().starts_with("_");
}

} // namespace

bool isLibraryName(const Function &function) {
  static const TargetLibraryInfoImpl library{Triple(function.getParent()->getTargetTriple())};
  const StringRef name = function.getName();
  LibFunc known{};
  return library.getLibFunc(name, known) || isStandardName(name) ||
         startsWithAny(name, {"__cxa_", "__kmpc_", "__cpu_", "__ctype_", "__isoc", "__assert",
                              "__errno", "__dynamic_cast", "__mpilint_", "_Unwind_", "omp_"}) ||
         is_contained({"abort", "rand", "srand", "time", "clock", "fma"}, name);
}

bool wrapsLibrary(const Function &function) {
  StringRef name = function.getName();
  const Module &module = *function.getParent();
  // A program's own file can afford a site for every call.
  if (!function.isDeclaration() || module.getFunction("main"))
    return false;
  const auto wraps = [&](std::initializer_list<StringRef> words) {
    return any_of(words, [&](StringRef word) {
      return name.size() > word.size() && name.consume_back_insensitive(word);
    });
  };
  if (wraps({"malloc", "calloc", "realloc", "printf", "memcpy", "memset"}))
    return !isLibraryName(function);
  // On its own, `grid_free` may well free a communicator.
  return wraps({"free"}) &&
         any_of(std::array{"malloc", "Malloc", "MAlloc", "calloc", "Calloc", "CAlloc"},
                [&](const char *word) { return module.getFunction((name + word).str()); });
}

bool isStandardName(StringRef name) {
  if (!name.consume_front("_Z"))
    return false;
  name = name.ltrim("ZNKRO");
  return startsWithAny(name, {"St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx"});
}

Function *calleeOf(const CallBase &call) {
  return dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
}

void markModelledCollectives(Module &module, const StringSet<> &names) {
  if (names.empty())
    return;
  for (Function &function : module) {
    const std::string name = function.isDeclaration() ? demangle(function.getName()) : "";
    if (names.contains(StringRef(name).take_until([](char c) { return c == '('; })))
      function.addFnAttr(modelledAttribute);
  }
}

bool callsMpiDirectly(const CallBase &call) {
  const Function *callee = calleeOf(call);
  return callee && callee->isDeclaration() && startsWithAny(callee->getName(), {"MPI_", "MPIX_"});
}

Reach reachWithoutBody(const CallBase &call) {
  if (call.isInlineAsm())
    return Reach::Nothing;
  const Function *callee = calleeOf(call);
  if (!callee || !isOpaque(*callee))
    return Reach::Unknown;
  return std::max(reachOfDeclaration(*callee),
                  takesCallback(call, *callee) ? Reach::Unknown : Reach::Nothing);
}

ReachMap::ReachMap(const Module &module) {
  std::vector<const Function *> raised;
  const auto raise = [&](const Function &function, Reach reach) {
    if (reach > of(function)) {
      reach_[&function] = reach;
      raised.push_back(&function);
    }
  };
  for (const Function &function : module)
    if (isOpaque(function))
      raise(function, reachOfDeclaration(function));

  DenseMap<const Function *, SmallVector<const Function *, 2>> callers;
  for (const Function &function : module) {
    if (isOpaque(function))
      continue;
    for (const Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (!call)
        continue;
      raise(function, of(*call));
      if (const Function *callee = calleeOf(*call); callee && !callee->isDeclaration())
        callers[callee].push_back(&function);
    }
  }
  while (!raised.empty()) {
    const Function *callee = raised.back();
    raised.pop_back();
    if (const auto found = callers.find(callee); found != callers.end())
      for (const Function *caller : found->second)
        raise(*caller, of(*callee));
  }
}

Reach ReachMap::of(const Function &function) const { return reach_.lookup(&function); }

Reach ReachMap::of(const CallBase &call) const {
  const Function *callee = calleeOf(call);
  if (!callee)
    return call.isInlineAsm() ? Reach::Nothing : Reach::Unknown;
  const bool callsBack = callee->isDeclaration() && takesCallback(call, *callee);
  return std::max(of(*callee), callsBack ? Reach::Unknown : Reach::Nothing);
}

} // namespace mpilint
