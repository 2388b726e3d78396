// The outcome of analysing one function once, as bytes that hold no position in any table of the
// whole program. A record is thus as good in a later check, if its questions get the same answers.
#pragma once

#include "clang-plugin/analysis/facts/Facts.h"
#include "clang-plugin/analysis/program/Identities.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace mpilint {

/// The analysis asked for a summary.
struct Question {
  /// The identity of the function's symbol.
  std::uint64_t callee = 0;
  /// From `writeContext`.
  std::string context;
  /// `Record::summaryHash`, or zero where there was no summary.
  std::uint64_t answer = 0;
};

/// What the numbers in summaries and facts refer to.
struct Tables {
  const Program &program;
  const Identities &identities;
  Paths &paths;
};

/// Empty for an empty context.
std::string writeContext(const Tables &tables, const Context &context);
Context readContext(const Tables &tables, std::string_view bytes);

/// A SummaryId in `facts`, and a borrowed trail, name a position in `questions`.
std::string writeRecord(const Tables &tables, const Trails &trails, std::uint64_t key,
                        const std::vector<Question> &questions, const Summary &summary,
                        const Facts &facts);

/// A view of what `writeRecord` gave. It trusts the bytes.
class Record {
public:
  explicit Record(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  std::uint64_t key() const;
  /// Equal for summaries that callers cannot tell apart, whatever their trails.
  std::uint64_t summaryHash() const;
  std::vector<Question> questions() const;

  /// Outline: only the collectives and the inputs.
  enum class Part : std::uint8_t { Outline, Whole };
  /// `trailOf` gives an id to each trail that the summary holds, by its number there.
  Summary summary(const Tables &tables, Part part,
                  llvm::function_ref<TrailId(std::uint32_t)> trailOf) const;
  /// `callees` has an id for each question. Link `i` becomes trail `firstTrail + i`.
  Facts facts(const Tables &tables, FunctionId function, llvm::ArrayRef<SummaryId> callees,
              TrailId firstTrail) const;

  std::uint32_t linkCount() const;
  /// The link at which a trail of the summary starts.
  std::uint32_t linkOfTrail(std::uint32_t number) const;
  /// The halves of a join are links of this record.
  Trails::Link link(const Identities &identities, FunctionId function, std::uint32_t at) const;

private:
  std::string_view section(std::size_t index) const;

  std::string_view bytes_;
};

} // namespace mpilint
