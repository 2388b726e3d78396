// Reads the text of a project file: one setting a line.
#include "clang-plugin/project/Project.h"

#include "clang-plugin/project/CheckList.h"
#include "clang-plugin/project/UnknownWord.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace mpilint {

using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

namespace {

/// Each pair of braces multiplies the names, so a short line could otherwise fill the memory.
constexpr std::size_t maxNamesPerLine = 4096;
constexpr std::size_t maxLineLength = 4096;

constexpr std::array settingNames{"checks",        "exclude",  "wrapper-file",
                                  "wrapper-class", "function", "variable"};
constexpr std::array propertyNames{
    "collective", "collective-if-parallel", "ends-job", "returns", "state", "computes",
    "opens-file", "replaces-body"};
constexpr std::array roleNames{
    "_",           "comm", "carries-comm", "must-agree", "uniform", "may-vary",  "rank-dependent",
    "thread-body", "rank", "in",           "in-out",     "first",   "new-object"};

/// Removes and returns the text up to the first of `stops`.
StringRef takeUntil(StringRef &text, StringRef stops = " \t") {
  const StringRef word = text.substr(0, text.find_first_of(stops));
  text = text.drop_front(word.size()).ltrim();
  return word;
}

StringRef withoutComment(StringRef line) {
  if (line.starts_with("#"))
    return {};
  return line.substr(0, std::min(line.find(" #"), line.find("\t#"))).rtrim();
}

/// "a{b,c}" gives "ab" and "ac".
Expected<std::vector<std::string>> expandNames(StringRef pattern) {
  pattern.consume_front("::");
  if (pattern.empty())
    return failure("expected a name");
  std::vector<std::string> names{""};
  while (!pattern.empty()) {
    llvm::SmallVector<StringRef> choices;
    if (pattern.consume_front("{")) {
      takeUntil(pattern, "{}").split(choices, ',');
      if (!pattern.consume_front("}"))
        return failure("expected '}' after the alternatives in a name");
    } else {
      choices.push_back(takeUntil(pattern, "{"));
    }
    if (names.size() * choices.size() > maxNamesPerLine)
      return failure("the braces give more than " + llvm::Twine(maxNamesPerLine) + " names");
    std::vector<std::string> longer;
    for (const std::string &name : names)
      for (const StringRef choice : choices)
        longer.push_back(name + choice.trim().str());
    names = std::move(longer);
  }
  for (const StringRef name : names)
    if (!name.contains("operator") && name.find_first_of("*?<>},") != StringRef::npos)
      return failure("'" + name + "' is not a name; write it in full, without template arguments");
  return names;
}

/// Removes a name from the front of `text`: it may hold "operator()", and spaces within braces.
StringRef takeName(StringRef &text) {
  std::size_t end = 0;
  for (bool inBraces = false; end < text.size(); ++end) {
    const char next = text[end];
    if (next == '{' || next == '}')
      inBraces = next == '{';
    else if (text.take_front(end).ends_with("operator") && text.substr(end).starts_with("()"))
      ++end;
    else if (!inBraces && (next == '(' || llvm::isSpace(next)))
      break;
  }
  const StringRef name = text.take_front(end);
  text = text.drop_front(end).ltrim();
  return name;
}

Expected<ModelRole> parseRole(StringRef word) {
  if (const auto role = roleNamed(word))
    return *role;
  return unknownWord("role", word, roleNames);
}

bool describesValue(ModelRole role) {
  return role == ModelRole::Uniform || role == ModelRole::MayVary ||
         role == ModelRole::RankDependent || role == ModelRole::Rank;
}

Error parseResult(StringRef word, FunctionModel &model) {
  if (Error error = parseRole(word).moveInto(model.result))
    return error;
  if (!describesValue(model.result) && model.result != ModelRole::CarriesCommunicator &&
      model.result != ModelRole::First && model.result != ModelRole::NewObject)
    return failure(
        "a result is uniform, may-vary, rank-dependent, rank, carries-comm, first or new-object");
  return Error::success();
}

Error parseProperties(StringRef text, FunctionModel &model) {
  while (!(text = text.ltrim(", \t")).empty()) {
    const std::string word = takeUntil(text, ", \t").lower();
    if (word == "collective") {
      model.collective = ModelCollective::Always;
    } else if (word == "collective-if-parallel") {
      model.collective = ModelCollective::IfParallel;
    } else if (word == "ends-job") {
      model.endsJob = true;
    } else if (word == "computes" || word == "opens-file") {
      model.computes = true;
      model.opensFile |= word == "opens-file";
    } else if (word == "replaces-body") {
      model.replacesBody = true;
    } else if (word != "state" && word != "returns") {
      return unknownWord("property", word, propertyNames);
    } else if (text.empty()) {
      return failure("expected a word after '" + word + "'");
    } else if (word == "state") {
      model.state = takeUntil(text, ", \t");
    } else if (Error error = parseResult(takeUntil(text, ", \t"), model)) {
      return error;
    }
  }
  return Error::success();
}

} // namespace

class ProjectParser {
public:
  explicit ProjectParser(Project &project) : project_(project) {}

  Error parseLine(StringRef line) {
    if (line.contains('\0'))
      return failure("this is not UTF-8 text");
    line = withoutComment(line.trim());
    if (line.empty())
      return Error::success();
    if (line.size() > maxLineLength)
      return failure("the line is longer than " + llvm::Twine(maxLineLength) + " bytes");
    const std::string setting = takeUntil(line, " \t:=").lower();
    if (!llvm::is_contained(settingNames, setting))
      return unknownWord("setting", setting, settingNames);
    if (!line.starts_with("::") && (line.consume_front(":") || line.consume_front("=")))
      line = line.ltrim();
    if (line.empty())
      return failure("expected a value after '" + setting + "'");

    if (setting == "checks")
      return parseChecks(line);
    if (setting == "wrapper-class")
      return parseWrapperClass(line);
    if (setting == "function" || setting == "variable") {
      project_.fingerprint_ =
          llvm::xxh3_64bits(llvm::utostr(project_.fingerprint_) + setting + line.str());
      return setting == "function" ? parseFunction(line) : parseVariable(line);
    }
    (setting == "exclude" ? project_.excluded_ : project_.wrapperFiles_).push_back(pattern(line));
    return Error::success();
  }

private:
  static std::string pattern(StringRef text) {
    if (text.size() > 1 && (text.front() == '"' || text.front() == '\'') &&
        text.back() == text.front())
      text = text.drop_front().drop_back();
    const std::string normal = std::filesystem::path(text.str()).lexically_normal();
    return normal == "." ? "*" : StringRef(normal).rtrim('/').str();
  }

  Error parseChecks(StringRef text) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(text, words, ", \t");
    for (const StringRef word : words)
      project_.checks_ += (project_.checks_.empty() ? "" : ",") + word.lower();
    return mpilint::parseChecks(text).takeError();
  }

  Error parseWrapperClass(StringRef text) {
    auto names = expandNames(takeName(text));
    if (!names)
      return names.takeError();
    if (!text.empty())
      return failure("unexpected '" + text + "'; give each class a line of its own");
    llvm::append_range(project_.wrapperScopes_, *names);
    return Error::success();
  }

  static Error parseParameters(StringRef &text, Project::Overload &overload) {
    const StringRef list = takeUntil(text, ")").trim();
    if (!text.consume_front(")"))
      return failure("expected ')' after the parameters");
    llvm::SmallVector<StringRef> words;
    if (!list.empty())
      list.split(words, ',');
    overload.open = !words.empty() && words.back().trim() == "...";
    if (overload.open)
      words.pop_back();
    std::vector<ModelRole> &roles = overload.model.parameters;
    for (const StringRef word : words)
      if (Error error = parseRole(word.trim()).moveInto(roles.emplace_back()))
        return error;
    if (llvm::count(roles, ModelRole::Communicator) > 1)
      return failure("only one parameter can be 'comm'");
    return Error::success();
  }

  Error parseFunction(StringRef text) {
    auto names = expandNames(takeName(text));
    if (!names)
      return names.takeError();
    if (text.empty())
      return failure("expected parameters or a property after the function's name");
    Project::Overload overload;
    if (text.consume_front("("))
      if (Error error = parseParameters(text, overload))
        return error;
    if (Error error = parseProperties(text, overload.model))
      return error;
    if (overload.model.collective == ModelCollective::IfParallel &&
        !llvm::is_contained(overload.model.parameters, ModelRole::Communicator))
      return failure("'collective-if-parallel' needs a 'comm' parameter");
    for (const std::string &name : *names)
      project_.functions_[name].push_back(overload);
    return Error::success();
  }

  Error parseVariable(StringRef text) {
    auto names = expandNames(takeName(text));
    if (!names)
      return names.takeError();
    const ModelRole role = roleNamed(text).value_or(ModelRole::None);
    if (!describesValue(role))
      return failure("expected uniform, may-vary or rank-dependent after the variable's name");
    for (const std::string &name : *names)
      project_.variables_[name] = role;
    return Error::success();
  }

  Project &project_;
};

Expected<Project> Project::parse(std::string_view text, const std::string &path) {
  Project project;
  project.path_ = path;
  ProjectParser parser(project);
  StringRef rest = text;
  rest.consume_front("\xEF\xBB\xBF");
  for (unsigned number = 1; !rest.empty(); ++number) {
    const StringRef line = rest.substr(0, rest.find_first_of("\r\n"));
    rest = rest.drop_front(line.size());
    rest.consume_front("\r");
    rest.consume_front("\n");
    if (Error error = parser.parseLine(line))
      return failure(path + ":" + llvm::Twine(number) + ": " + llvm::toString(std::move(error)));
  }
  return project;
}

} // namespace mpilint
