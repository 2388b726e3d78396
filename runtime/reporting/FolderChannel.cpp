#include "runtime/reporting/FolderChannel.h"

#include "runtime/base/Files.h"
#include "runtime/record/RunFolder.h"

#include <sys/stat.h>

namespace mpilint::reporting {
namespace {

constexpr std::string_view queryName = "query";
constexpr std::string_view answerSuffix = ".answer";

std::string folderPath() {
  std::string path = live().runFolder;
  return path.insert(path.size() - fileNameOf(path).size(), ".");
}

std::string pathOf(std::string_view name) { return (folderPath() + '/').append(name); }

bool put(const RunFolder &folder, const SafeText &name, ByteView head, ByteView body = {}) {
  RunFolder::Draft draft(folder, name);
  draft.write(head);
  draft.write(body);
  return draft.commit();
}

} // namespace

FolderQuery::State FolderQuery::advance(const AnswerSink &onAnswer) {
  if (state_ == State::Waiting) {
    if (mkdir(folderPath().c_str(), 0700) != 0)
      return state_ = errno == EEXIST ? State::Waiting : State::Impossible;
    state_ = State::Posted;
    put(RunFolder(folderPath().c_str()), SafeText() << queryName, bytesOf(query_));
  } else if (state_ == State::Posted) {
    for (const std::string &name : namesIn(folderPath())) {
      if (const auto text =
              name.ends_with(answerSuffix) ? contentsOf(pathOf(name)) : std::nullopt) {
        unlink(pathOf(name).c_str());
        onAnswer(load<Answer>(bytesOfText(*text)), slice(bytesOfText(*text), sizeof(Answer)));
      }
    }
  }
  return state_;
}

FolderQuery::~FolderQuery() {
  const auto remove = [] {
    for (const std::string &name : namesIn(folderPath()))
      unlink(pathOf(name).c_str());
    // It fails if a late answer has come in between.
    return rmdir(folderPath().c_str()) == 0 || errno == ENOENT;
  };
  if (state_ == State::Posted)
    sleepUntil(remove, 1s);
}

void serveFolder() {
  NodeControl &control = *live().control;
  const auto now = Clock::now();
  if (auto polled = control.folderPolledAt.load();
      placement().nodeCount == 1 || now - polled < folderPollInterval() ||
      !control.folderPolledAt.compare_exchange_strong(polled, now))
    return;
  const RunFolder folder(folderPath().c_str(), RunFolder::Missing::Leave);
  const auto text = folder ? contentsOf(pathOf(queryName)) : std::nullopt;
  if (!text || text->size() != sizeof(Query))
    return;
  const auto query = load<Query>(bytesOfText(*text));
  if (query.asker() < 0 || query.asker() >= placement().size ||
      placement().nodeOfRank[query.asker()] == placement().node ||
      control.lastAnsweredInFolder.exchange(query.round) == query.round)
    return;
  // Only a rank that can call MPI can release our waits, so such a rank still searches itself.
  if (query.purpose == Query::Search && now - control.waitedAt.load() > 1s)
    control.folderSearchedAt = now;
  answerQuery(query, [&](const Answer &answer, ByteView image) {
    put(folder, SafeText() << answer.node << answerSuffix, bytesOf(answer), image);
  });
}

} // namespace mpilint::reporting
