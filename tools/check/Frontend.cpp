// Parses one file with Clang and lowers it.
#include "tools/check/Frontend.h"

#include "clang-plugin/checks/SourceChecks.h"
#include "clang-plugin/ir/UnitFile.h"
#include "clang-plugin/lower/Lower.h"
#include "clang-plugin/versions/Versions.h"
#include "tools/check/Cache.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <unistd.h>

namespace mpilint {
namespace {

/// Notes every file that the preprocessor reads, and every one that it looks for in vain.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  RecordingFileSystem() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    return noteAbsence(ProxyFileSystem::status(path), path);
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    return noteAbsence(ProxyFileSystem::openFileForRead(path), path);
  }

  /// Hashes what was parsed, not what is on disk by now.
  void noteContents(const clang::SourceManager &sources) {
    for (auto entry = sources.fileinfo_begin(); entry != sources.fileinfo_end(); ++entry)
      if (auto contents = entry->second->getBufferDataIfLoaded())
        dependencies.addFile(fs::absolute(versions::fileName(entry->first).str()), *contents);
  }

  Dependencies dependencies;

private:
  template <typename Result> Result noteAbsence(Result result, const llvm::Twine &path) {
    if (result.getError() == std::errc::no_such_file_or_directory)
      dependencies.addAbsent((directory_ / path.str()).string());
    return result;
  }

  fs::path directory_ = fs::current_path();
};

class LoweringConsumer : public clang::ASTConsumer {
public:
  explicit LoweringConsumer(RecordingFileSystem &files) : files_(files) {}

  /// The analysis never looks into these, and they are much of what a C++ unit holds.
  bool shouldSkipFunctionBody(clang::Decl *declaration) override {
    const clang::FunctionDecl *function = declaration->getAsFunction();
    if (function && runsOnlyOnDevice(*function))
      return true;
    const clang::SourceManager &sources = declaration->getASTContext().getSourceManager();
    clang::SourceLocation where = sources.getExpansionLoc(declaration->getLocation());
    if (!sources.isInSystemHeader(where))
      return false;
    if (sources.getFilename(where).ends_with("intrin.h"))
      return true;
    return function && !function->isTemplated() && !function->isTemplateInstantiation() &&
           inStandardLibrary(function->getDeclContext());
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    files_.noteContents(context.getSourceManager());
    writeOutput("", files_.dependencies.entryFor(writeUnit(lowerUnit(context, checkSource))));
    // Taking the AST apart would cost a twentieth of the time.
    _exit(Clean);
  }

private:
  /// Such code makes no MPI call, and may use what only the vendor's compiler knows.
  static bool runsOnlyOnDevice(const clang::FunctionDecl &function) {
    return function.hasAttr<clang::CUDAGlobalAttr>() ||
           (function.hasAttr<clang::CUDADeviceAttr>() && !function.hasAttr<clang::CUDAHostAttr>());
  }

  static bool inStandardLibrary(const clang::DeclContext *scope) {
    for (; scope; scope = scope->getParent())
      if (const auto *space = llvm::dyn_cast<clang::NamespaceDecl>(scope))
        if (space->isStdNamespace() || space->getName() == "__gnu_cxx")
          return true;
    return false;
  }

  RecordingFileSystem &files_;
};

class LoweringAction : public clang::ASTFrontendAction {
public:
  explicit LoweringAction(RecordingFileSystem &files) : files_(files) {}

private:
  bool BeginInvocation(clang::CompilerInstance &compiler) override {
    // The driver's search for GCC's installation is no part of the unit.
    files_.dependencies = {};
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    if (compiler.getDiagnostics().hasErrorOccurred())
      return nullptr;
    return std::make_unique<LoweringConsumer>(files_);
  }

  RecordingFileSystem &files_;
};

/// Returns only if the file does not compile.
void runFrontend(const Words &flags, const fs::path &file, bool color) {
  // The driver finds the built-in headers and the C++ library from the compiler's place.
  Words command = {install::clang(), "-resource-dir", install::clangResourceDir()};
  append(command, flags);
  // -Wno-everything also lifts the errors that GCC takes for warnings, such as implicit int.
  append(command,
         {"-fsyntax-only", "-w", "-Wno-everything", "-Qunused-arguments", "-fno-spell-checking",
          "-ferror-limit=3", color ? "-fcolor-diagnostics" : "-fno-color-diagnostics", file});
  auto files = llvm::makeIntrusiveRefCnt<RecordingFileSystem>();
  auto manager = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), files);
  clang::tooling::ToolInvocation(command, std::make_unique<LoweringAction>(*files), manager.get())
      .run();
}

} // namespace

int parseAndLower(const ParseJob &job, bool color) {
  if (!fs::exists(job.file))
    throw Failure("'{}' is missing; build the project if it is generated, or configure it again",
                  job.file.string());
  if (chdir(job.directory.c_str()) != 0)
    throw Failure("the folder '{}' is missing; configure the project again",
                  job.directory.string());
  runFrontend(job.flags, job.file, color);

  const auto tryAgain = [&](const Words &flags) {
    if (ftruncate(STDERR_FILENO, 0) == 0 && lseek(STDERR_FILENO, 0, SEEK_SET) == 0)
      runFrontend(flags, job.file, color);
  };
  // Machine flags matter only for their macros, and Clang does not know all of GCC's.
  Words portable = job.flags;
  if (std::erase_if(portable, [](const std::string &flag) { return flag.starts_with("-m"); }))
    tryAgain(portable);
  // GCC's own headers, such as quadmath.h, come last: some of Clang's would hand over to their
  // twins.
  const bool lacksHeader =
      readFile("/proc/self/fd/2").value_or("").find("file not found") != std::string::npos;
  if (const auto headers = lacksHeader ? compilerHeaders(job) : std::nullopt) {
    append(portable, {"-idirafter", *headers});
    tryAgain(portable);
  }
  return Failed;
}

} // namespace mpilint
