// The Clang plugin: runs the checks on one unit, and hands its findings to the instrumentation.
#include "clang-plugin/analysis/program/ErrorExits.h"
#include "clang-plugin/checks/RunChecks.h"
#include "clang-plugin/checks/SourceChecks.h"
#include "clang-plugin/instrument/Instrument.h"
#include "clang-plugin/instrument/ReadSource.h"
#include "clang-plugin/lower/Lower.h"
#include "clang-plugin/project/UnknownWord.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <mpilint/Calls.h>

namespace mpilint {
namespace {

// Runs before the plugin registers itself, which in another Clang would already corrupt memory.
[[gnu::constructor(101)]] void requireOwnClang() {
  const std::string running = clang::getClangFullVersion();
  if (running.find("version " CLANG_VERSION_MAJOR_STRING ".") != std::string::npos)
    return;
  fmt::print(stderr, "error: this mpi-lint plugin is built for Clang {}, but the compiler is {}\n",
             CLANG_VERSION_MAJOR, running);
  std::_Exit(EXIT_FAILURE);
}

struct Settings {
  bool warns = true;
  bool instruments = true;
  bool predicts = false;
  std::string checks;
  std::string projectFile;
};

void reportError(const clang::CompilerInstance &compiler, llvm::Error error) {
  compiler.getDiagnostics().Report(clang::diag::err_fe_backend_plugin)
      << "mpi-lint: " + llvm::toString(std::move(error));
}

bool usesMpi(const Unit &unit, const Project &project) {
  return llvm::any_of(unit.symbols, [&](const Symbol &symbol) {
    if (symbol.kind != Symbol::Kind::Function)
      return false;
    const FunctionModel *model = project.findFunction(symbol.name, symbol.parameterCount);
    return findCall(symbol.name) || !symbol.annotations.empty() ||
           (model && model->collective != ModelCollective::No);
  });
}

class Consumer : public clang::ASTConsumer {
public:
  Consumer(clang::CompilerInstance &compiler, Settings settings,
           std::shared_ptr<UnitKnowledge> known)
      : compiler_(compiler), sources_(compiler.getSourceManager()), settings_(std::move(settings)),
        known_(std::move(known)) {}

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (compiler_.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    auto project = loadProject();
    if (!project)
      return reportError(compiler_, project.takeError());
    auto checks = parseChecks(settings_.checks.empty() ? project->checks() : settings_.checks);
    if (!checks)
      return reportError(compiler_, checks.takeError());
    if (project->path().empty() && !declaresMpi(context) && !known_->source)
      return;
    Unit unit = lowerUnit(context, checkSource);
    if (known_->source) {
      Program marked;
      marked.add(unit);
      markErrorExits(marked);
      known_->source = readSource(context, marked, *project);
    }
    if (!usesMpi(unit, *project))
      return;

    Program program;
    program.add(std::move(unit));
    const Results results =
        runChecks(std::move(program), *project, settings_.warns ? *checks : CheckSet(),
                  settings_.instruments);
    known_->modelledCollectives.insert(results.modelledCollectives.begin(),
                                       results.modelledCollectives.end());
    for (const Place &branch : results.varyingBranches)
      if (const auto presumed = sources_.getPresumedLoc(locate(branch)); presumed.isValid())
        known_->rankDependent.push_back({presumed.getFilename(), presumed.getLine()});
    for (const Finding &finding : results.findings)
      warn(finding);
    // Not a warning: a limit of ours should not fail a build under -Werror.
    for (const Note &refusal : results.refusals)
      if (settings_.warns && !compiler_.getDiagnostics().getIgnoreAllWarnings())
        compiler_.getDiagnostics().Report(locate(refusal.place),
                                          compiler_.getDiagnostics().getCustomDiagID(
                                              clang::DiagnosticsEngine::Remark, "mpi-lint: %0"))
            << refusal.message;
  }

private:
  llvm::Expected<Project> loadProject() const {
    if (!settings_.projectFile.empty())
      return Project::load(settings_.projectFile);
    const auto file = sources_.getFileEntryRefForID(sources_.getMainFileID());
    return Project::discover(file ? file->getName().str() : "");
  }

  bool declaresMpi(clang::ASTContext &context) const {
    // In C, a look-up in the unit would first have to index all its declarations.
    return context.Idents.find("MPI_Comm") != context.Idents.end() ||
           context.Idents.get("MPI_Comm").isFromAST() ||
           compiler_.getPreprocessor().isMacroDefined("MPILINT_ANNOTATE_H");
  }

  clang::SourceLocation locate(const Place &place) {
    const auto [entry, isNew] = files_.try_emplace(place.file, sources_.getMainFileID());
    if (isNew)
      if (const auto file = sources_.getFileManager().getOptionalFileRef(place.file))
        entry->second = sources_.translateFile(*file);
    return sources_.translateLineCol(entry->second, std::max(place.line, 1U),
                                     std::max(place.column, 1U));
  }

  // These diagnostics obey -w, -Werror and pragmas; custom ones do not.
  void warn(const Finding &finding) {
    clang::DiagnosticsEngine &diagnostics = compiler_.getDiagnostics();
    diagnostics.Report(locate(finding.place), clang::diag::warn_fe_backend_plugin)
        << fmt::format("{} [{}]", finding.message, checkInfo(finding.check).name);
    for (const Note &note : finding.notes)
      diagnostics.Report(locate(note.place), clang::diag::note_fe_backend_plugin) << note.message;
  }

  clang::CompilerInstance &compiler_;
  clang::SourceManager &sources_;
  Settings settings_;
  std::shared_ptr<UnitKnowledge> known_;
  llvm::StringMap<clang::FileID> files_;
};

/// Headers are checked with the units that use them, and device code has no MPI.
bool isHostUnit(const clang::CompilerInstance &compiler) {
  using namespace clang::frontend;
  const clang::LangOptions &language = compiler.getLangOpts();
  return llvm::is_contained({ParseSyntaxOnly, EmitObj, EmitAssembly, EmitBC, EmitLLVM},
                            compiler.getFrontendOpts().ProgramAction) &&
         !language.CUDAIsDevice && !language.OpenMPIsTargetDevice && !language.SYCLIsDevice;
}

class Action : public clang::PluginASTAction {
protected:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const clang::CompilerInstance &compiler,
                 const std::vector<std::string> &arguments) override {
    for (llvm::StringRef argument : arguments) {
      if (argument == "warnings-only")
        settings_.instruments = false;
      else if (argument == "instrument-only")
        settings_.warns = false;
      else if (argument == "predict")
        settings_.predicts = true;
      else if (argument.consume_front("checks="))
        settings_.checks = argument;
      else if (argument.consume_front("project="))
        settings_.projectFile = argument;
      else
        reportError(compiler, unknownWord("plugin argument", argument,
                                          {"warnings-only", "instrument-only", "predict",
                                           "checks=LIST", "project=FILE"}));
    }
    if (settings_.predicts && !settings_.instruments)
      reportError(compiler,
                  failure("'predict' needs the instrumentation, which 'warnings-only' turns off"));
    return isHostUnit(compiler);
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    auto known = std::make_shared<UnitKnowledge>();
    if (settings_.predicts)
      known->source.emplace();
    if (settings_.instruments)
      instrument(compiler, known);
    return std::make_unique<Consumer>(compiler, settings_, std::move(known));
  }

private:
  Settings settings_;
};

const clang::FrontendPluginRegistry::Add<Action> registration("mpilint",
                                                              "Checks and instruments MPI calls");

} // namespace
} // namespace mpilint
