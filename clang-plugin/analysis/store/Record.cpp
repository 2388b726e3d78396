// A record is a header and five sections. Within one, a path or a symbol is spelled out where it is
// first used, and numbered from then on.
#include "clang-plugin/analysis/store/Record.h"

#include "clang-plugin/analysis/store/Fields.h"

#include <llvm/Support/xxhash.h>

#include <bit>
#include <cstring>

namespace mpilint {
namespace stored {
namespace {

enum Section : std::uint8_t {
  Questions,
  SummaryFields,
  SummaryTrails,
  Links,
  FactFields,
  Sections
};

struct Header {
  std::uint64_t key = 0;
  std::uint64_t summaryHash = 0;
  /// Where each section starts, and where the last one ends.
  std::array<std::uint32_t, Sections + 1> starts{};
};

/// A step with a symbol takes the room of a second link for that symbol's identity.
struct PackedLink {
  std::uint32_t kind : 2, step : 4, hasSymbol : 1, first : 25;
  std::uint32_t second;
};

/// What comes in place of the number of a path or a symbol.
enum Reference : std::uint8_t { Nothing, SpelledOut, FirstNumber };

template <class T> void append(std::string &bytes, const T &value) {
  bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
}

template <class T> T elementAt(std::string_view bytes, std::size_t index = 0) {
  std::array<char, sizeof(T)> raw{};
  std::memcpy(raw.data(), bytes.data() + (index * sizeof(T)), sizeof(T));
  return std::bit_cast<T>(raw);
}

template <class T>
concept Small = std::is_enum_v<T> || (std::is_integral_v<T> && sizeof(T) <= 4);
template <class T>
concept Raw = std::is_same_v<T, Sequence> || (std::is_integral_v<T> && sizeof(T) == 8);
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Growing = requires(T value) { value.resize(0); };

using Renumber = llvm::function_ref<std::uint32_t(std::uint32_t)>;

class Writer {
public:
  explicit Writer(const Tables &tables, Renumber trail = nullptr)
      : tables_(tables), trail_(trail) {}

  void operator()(const auto &...values) { (write(values), ...); }
  void paths(auto... ids) { (path(ids), ...); }
  void trails(auto... ids) { (write(ids == none ? none : trail_(ids)), ...); }
  void callee(SummaryId question) { write(question); }
  void function(FunctionId id) { symbol(tables_.program.functions[id].symbol); }

  void symbol(SymbolId id) {
    if (refer(id, symbols_))
      return;
    write(tables_.identities.ofSymbol(id));
    symbols_.try_emplace(id, symbols_.size());
  }

  void each(const auto &elements, auto action) {
    number(elements.size());
    for (const auto &element : elements)
      action(element);
  }

  std::string bytes;

private:
  using Numbers = llvm::SmallDenseMap<std::uint32_t, std::uint32_t, 32>;

  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      bytes.push_back(static_cast<char>(value | 0x80));
    bytes.push_back(static_cast<char>(value));
  }

  /// False if it has yet to be spelled out.
  bool refer(std::uint32_t id, const Numbers &known) {
    const auto found = id == none ? known.end() : known.find(id);
    if (found != known.end())
      number(FirstNumber + found->second);
    else
      number(id == none ? Nothing : SpelledOut);
    return id == none || found != known.end();
  }

  void path(PathId id) {
    if (refer(id, paths_))
      return;
    const Path &step = tables_.paths[id];
    write(step.kind);
    if (const Group *group = tables_.paths.groupOf(id)) {
      path(group->parent);
      (*this)(group->kind, group->site, group->isOneOfMany);
    } else {
      path(step.parent);
      Path::namesSymbol(step.kind) ? symbol(step.index) : write(step.index);
    }
    paths_.try_emplace(id, paths_.size());
  }

  template <class T> void write(const T &value) {
    if constexpr (Small<T>) {
      number(static_cast<std::uint32_t>(static_cast<std::uint32_t>(value) + 1));
    } else if constexpr (Raw<T>) {
      append(bytes, value);
    } else if constexpr (std::is_same_v<T, Assumptions>) {
      number(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, Site>) {
      write(value.position);
    } else if constexpr (Optional<T>) {
      write(value.has_value());
      if (value)
        write(*value);
    } else if constexpr (std::ranges::range<T>) {
      each(value, [&](const auto &element) { write(element); });
    } else {
      fields(*this, value);
    }
  }

  const Tables &tables_;
  Renumber trail_;
  Numbers paths_;
  Numbers symbols_;
};

class Reader {
public:
  /// Every site in the bytes is in function `owner`.
  Reader(const Tables &tables, std::string_view bytes, Renumber trail = nullptr,
         FunctionId owner = none, llvm::ArrayRef<SummaryId> callees = {})
      : tables_(tables), next_(bytes.data()), trail_(trail), owner_(owner), callees_(callees) {}

  void operator()(auto &...values) { (read(values), ...); }
  void paths(auto &...ids) { ((ids = path()), ...); }
  void trails(auto &...ids) { ((read(ids), ids = ids == none ? none : trail_(ids)), ...); }

  void callee(SummaryId &id) {
    read(id);
    id = callees_[id];
  }

  void function(FunctionId &id) {
    symbol(id);
    id = tables_.program.definition(id);
  }

  void symbol(SymbolId &id) {
    const std::uint64_t reference = number();
    if (reference == SpelledOut)
      id = symbols_.emplace_back(tables_.identities.symbolOf(take<std::uint64_t>()));
    else
      id = reference == Nothing ? none : symbols_[reference - FirstNumber];
  }

  void each(auto &elements, auto action) {
    [[maybe_unused]] const std::size_t count = number();
    if constexpr (Growing<decltype(elements)>)
      elements.resize(count);
    for (auto &element : elements)
      action(element);
  }

private:
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*next_++);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80)
        return value;
    }
  }

  template <class T> T take() {
    T value{};
    read(value);
    return value;
  }

  PathId path() {
    if (const std::uint64_t reference = number(); reference != SpelledOut)
      return reference == Nothing ? none : paths_[reference - FirstNumber];
    const auto kind = take<Path::Kind>();
    const PathId parent = path();
    if (kind == Path::Kind::Group) {
      Group group{};
      (*this)(group.kind, group.site, group.isOneOfMany);
      return paths_.emplace_back(
          tables_.paths.group(group.kind, parent, group.site, group.isOneOfMany));
    }
    std::uint32_t index = 0;
    Path::namesSymbol(kind) ? symbol(index) : read(index);
    return paths_.emplace_back(tables_.paths.intern(parent, kind, index));
  }

  template <class T> void read(T &value) {
    if constexpr (Small<T>) {
      value = static_cast<T>(static_cast<std::uint32_t>(number() - 1));
    } else if constexpr (Raw<T>) {
      value = elementAt<T>({std::exchange(next_, next_ + sizeof value), sizeof value});
    } else if constexpr (std::is_same_v<T, Assumptions>) {
      value = std::bit_cast<Assumptions>(number());
    } else if constexpr (std::is_same_v<T, Site>) {
      read(value.position);
      value.function = value.position == none ? none : owner_;
    } else if constexpr (Optional<T>) {
      if (take<bool>())
        read(value.emplace());
    } else if constexpr (std::ranges::range<T>) {
      each(value, [&](auto &element) { read(element); });
    } else {
      fields(*this, value);
    }
  }

  const Tables &tables_;
  const char *next_;
  Renumber trail_;
  FunctionId owner_;
  llvm::ArrayRef<SummaryId> callees_;
  llvm::SmallVector<PathId, 64> paths_;
  llvm::SmallVector<SymbolId, 32> symbols_;
};

/// Copies the links that are asked for, and those behind them.
class LinkWriter {
public:
  LinkWriter(const Identities &identities, const Trails &trails)
      : identities_(identities), trails_(trails), positions_(trails.size(), none) {}

  std::uint32_t operator()(TrailId trail) {
    if (positions_[trail] != none)
      return positions_[trail];
    Trails::Link link = trails_[trail];
    if (link.kind == Trails::Link::Kind::Join) {
      link.first = (*this)(link.first);
      link.second = (*this)(link.second);
    }
    const bool isStep = link.kind == Trails::Link::Kind::Step;
    positions_[trail] = bytes.size() / sizeof(PackedLink);
    append(bytes,
           PackedLink{static_cast<std::uint32_t>(link.kind),
                      static_cast<std::uint32_t>(link.step.kind), link.step.symbol != none,
                      isStep ? 0 : link.first, isStep ? link.step.site.position : link.second});
    if (link.step.symbol != none)
      append(bytes, identities_.ofSymbol(link.step.symbol));
    return positions_[trail];
  }

  std::string bytes;

private:
  const Identities &identities_;
  const Trails &trails_;
  std::vector<std::uint32_t> positions_;
};

struct QuestionHeader {
  std::uint64_t callee, answer, contextSize;
};

} // namespace
} // namespace stored

std::string writeContext(const Tables &tables, const Context &context) {
  stored::Writer writer(tables);
  if (!context.empty())
    writer(context);
  return std::move(writer.bytes);
}

Context readContext(const Tables &tables, std::string_view bytes) {
  Context context;
  if (!bytes.empty())
    stored::Reader(tables, bytes)(context);
  return context;
}

std::string writeRecord(const Tables &tables, const Trails &trails, std::uint64_t key,
                        const std::vector<Question> &questions, const Summary &summary,
                        const Facts &facts) {
  using namespace stored;
  std::array<std::string, Sections> sections;
  for (const Question &question : questions) {
    append(sections[Questions],
           QuestionHeader{question.callee, question.answer, question.context.size()});
    sections[Questions] += question.context;
  }

  // The summary only counts its trails, so that its bytes do not change with them.
  LinkWriter links(tables.identities, trails);
  const auto nextTrail = [&](TrailId trail) -> std::uint32_t {
    append(sections[SummaryTrails], links(trail));
    return (sections[SummaryTrails].size() / sizeof(std::uint32_t)) - 1;
  };
  Writer summaryWriter(tables, nextTrail);
  outline(summaryWriter, summary);
  rest(summaryWriter, summary);
  sections[SummaryFields] = std::move(summaryWriter.bytes);

  Writer factWriter(tables, links);
  factWriter(facts);
  sections[FactFields] = std::move(factWriter.bytes);
  sections[Links] = std::move(links.bytes);

  Header header{key, llvm::xxh3_64bits(sections[SummaryFields]) | 1, {sizeof(Header)}};
  for (std::size_t i = 0; i < Sections; ++i)
    header.starts[i + 1] = header.starts[i] + sections[i].size();
  std::string bytes;
  bytes.reserve(header.starts.back());
  append(bytes, header);
  for (const std::string &section : sections)
    bytes += section;
  return bytes;
}

std::string_view Record::section(std::size_t index) const {
  const auto starts = stored::elementAt<stored::Header>(bytes_).starts;
  return bytes_.substr(starts[index], starts[index + 1] - starts[index]);
}

std::uint64_t Record::key() const { return stored::elementAt<stored::Header>(bytes_).key; }

std::uint64_t Record::summaryHash() const {
  return stored::elementAt<stored::Header>(bytes_).summaryHash;
}

std::vector<Question> Record::questions() const {
  std::vector<Question> questions;
  for (std::string_view left = section(stored::Questions); !left.empty();) {
    const auto header = stored::elementAt<stored::QuestionHeader>(left);
    questions.push_back({header.callee, std::string(left.substr(sizeof header, header.contextSize)),
                         header.answer});
    left.remove_prefix(sizeof header + header.contextSize);
  }
  return questions;
}

Summary Record::summary(const Tables &tables, Part part,
                        llvm::function_ref<TrailId(std::uint32_t)> trailOf) const {
  Summary summary;
  stored::Reader reader(tables, section(stored::SummaryFields), trailOf);
  stored::outline(reader, summary);
  if (part == Part::Whole)
    stored::rest(reader, summary);
  return summary;
}

Facts Record::facts(const Tables &tables, FunctionId function, llvm::ArrayRef<SummaryId> callees,
                    TrailId firstTrail) const {
  Facts facts;
  const auto trailOf = [&](std::uint32_t link) { return firstTrail + link; };
  stored::Reader(tables, section(stored::FactFields), trailOf, function, callees)(facts);
  return facts;
}

std::uint32_t Record::linkCount() const {
  return section(stored::Links).size() / sizeof(stored::PackedLink);
}

std::uint32_t Record::linkOfTrail(std::uint32_t number) const {
  return stored::elementAt<std::uint32_t>(section(stored::SummaryTrails), number);
}

Trails::Link Record::link(const Identities &identities, FunctionId function,
                          std::uint32_t at) const {
  const std::string_view links = section(stored::Links);
  const auto packed = stored::elementAt<stored::PackedLink>(links, at);
  const SymbolId symbol = packed.hasSymbol
                              ? identities.symbolOf(stored::elementAt<std::uint64_t>(links, at + 1))
                              : none;
  return {static_cast<Trails::Link::Kind>(packed.kind),
          {static_cast<Step::Kind>(packed.step), {function, packed.second}, symbol},
          packed.first,
          packed.second};
}

} // namespace mpilint
