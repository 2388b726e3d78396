// The words by which people name ranks and collectives. No default finding rests on them.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <mpilint/Calls.h>

namespace mpilint {

/// A distinctive word means the same inside a longer or a mangled name.
template <class Meaning> struct NamingWord {
  llvm::StringRef text;
  bool isDistinctive;
  Meaning meaning;
};

/// In lower case and without underscores. The meaning is whether it is a rank beyond doubt: a
/// `proc` may be a root that all ranks are given.
inline constexpr NamingWord<bool> rankWords[] = {{"rank", true, true},    {"myrank", true, true},
                                                 {"mpirank", true, true}, {"worldrank", true, true},
                                                 {"myid", true, true},    {"mype", true, true},
                                                 {"myproc", true, true},  {"proc", false, false},
                                                 {"iam", false, true},    {"me", false, true}};

/// `gather`, `scatter` and `reduce` alone name local work and halo exchanges just as often.
inline constexpr NamingWord<Family> collectiveWords[] = {
    {"barrier", true, Family::Barrier},      {"allreduce", true, Family::Allreduce},
    {"globalsum", true, Family::Allreduce},  {"allgather", true, Family::Allgather},
    {"allgatherv", true, Family::Allgather}, {"alltoall", true, Family::Alltoall},
    {"alltoallv", true, Family::Alltoall},   {"bcast", true, Family::Bcast},
    {"broadcast", true, Family::Bcast},      {"scan", false, Family::Scan},
    {"mpiscan", true, Family::Scan},         {"mpireduce", true, Family::Reduce},
    {"mpigather", true, Family::Gather},     {"mpiscatter", true, Family::Scatter}};

inline std::string plainLetters(llvm::StringRef name) {
  std::string letters = name.lower();
  std::erase(letters, '_');
  return letters;
}

/// Whether a name, which may be mangled, holds one of the distinctive words.
inline bool mentionsOneOf(llvm::StringRef name, const auto &words) {
  const std::string letters = plainLetters(name);
  return llvm::any_of(words, [&](const auto &word) {
    return word.isDistinctive && llvm::StringRef(letters).contains(word.text);
  });
}

} // namespace mpilint
