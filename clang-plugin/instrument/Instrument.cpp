// Adds the passes that give a translation unit its frame arrays and site table.
#include "clang-plugin/instrument/Instrument.h"

#include "clang-plugin/instrument/CrashLines.h"
#include "clang-plugin/instrument/FramePass.h"
#include "clang-plugin/instrument/GuardPass.h"
#include "clang-plugin/instrument/NullPointers.h"
#include "clang-plugin/instrument/Reach.h"
#include "clang-plugin/instrument/Survey.h"
#include "clang-plugin/versions/Versions.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Passes/PassBuilder.h>

namespace mpilint {
namespace {

struct Step : llvm::PassInfoMixin<Step> {
  std::function<void(llvm::Module &)> action;

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &) const {
    action(module);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

bool makesHostCode(const clang::CompilerInstance &compiler) {
  using namespace clang::frontend;
  const clang::LangOptions &language = compiler.getLangOpts();
  return llvm::is_contained({EmitObj, EmitAssembly, EmitBC, EmitLLVM},
                            compiler.getFrontendOpts().ProgramAction) &&
         !language.CUDAIsDevice && !language.OpenMPIsTargetDevice && !language.SYCLIsDevice &&
         compiler.getTarget().getTriple().isOSBinFormatELF() &&
         compiler.getTarget().getTriple().isOSLinux();
}

} // namespace

void instrument(clang::CompilerInstance &compiler, std::shared_ptr<const UnitKnowledge> known) {
  clang::CodeGenOptions &codeGen = compiler.getCodeGenOpts();
  if (!makesHostCode(compiler) || codeGen.DisableLLVMPasses)
    return;
  const bool ownsLocations = codeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo;
  if (ownsLocations) {
    codeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    codeGen.DebugColumnInfo = false;
  }
  // Columns tie comparisons to their spelling.
  codeGen.DebugColumnInfo |= known->source.has_value();
  const FrameOptions options{codeGen.PrepareForLTO || codeGen.PrepareForThinLTO,
                             compiler.getLangOpts().CPlusPlus != 0};

  // Some pipelines, such as that for fat LTO objects, pass the same points twice.
  struct State {
    std::optional<Survey> survey;
    bool framed = false;
  };
  const auto state = std::make_shared<State>();
  const auto before = [=](llvm::Module &module) {
    if (state->survey)
      return;
    markModelledCollectives(module, known->modelledCollectives);
    state->survey = surveyUnit(module, known->rankDependent);
    if (known->source)
      addGuards(module, *known->source);
    keepNullDereferences(module, *state->survey);
    if (ownsLocations)
      dropIdleLocations(module);
  };
  const auto after = [=](llvm::Module &module) {
    if (!state->survey || std::exchange(state->framed, true))
      return;
    const std::size_t spentBytes = addFrames(module, *state->survey, options);
    if (ownsLocations)
      keepOnlyCrashLines(module, *state->survey, spentBytes);
  };
  versions::addPasses(codeGen, [=](llvm::PassBuilder &builder) {
    builder.registerPipelineStartEPCallback(
        [=](llvm::ModulePassManager &passes, auto...) { passes.addPass(Step{{}, before}); });
    builder.registerOptimizerLastEPCallback(
        [=](llvm::ModulePassManager &passes, auto...) { passes.addPass(Step{{}, after}); });
  });
}

} // namespace mpilint
