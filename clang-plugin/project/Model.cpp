// The names of roles, which project files and annotations share.
#include "clang-plugin/project/Model.h"

#include <llvm/ADT/StringSwitch.h>

namespace mpilint {

static constexpr std::string_view annotationPrefix = "mpilint:";

std::optional<ModelRole> roleNamed(std::string_view name) {
  return llvm::StringSwitch<std::optional<ModelRole>>(name)
      .CaseLower("_", ModelRole::None)
      .CaseLower("comm", ModelRole::Communicator)
      .CaseLower("carries-comm", ModelRole::CarriesCommunicator)
      .CaseLower("must-agree", ModelRole::MustAgree)
      .CaseLower("uniform", ModelRole::Uniform)
      .CaseLower("may-vary", ModelRole::MayVary)
      .CaseLower("rank-dependent", ModelRole::RankDependent)
      .CaseLower("rank", ModelRole::Rank)
      .CaseLower("in", ModelRole::In)
      .CaseLower("in-out", ModelRole::InOut)
      .CaseLower("first", ModelRole::First)
      .CaseLower("new-object", ModelRole::NewObject)
      .CaseLower("thread-body", ModelRole::ThreadBody)
      .Default(std::nullopt);
}

ModelRole annotatedRole(std::string_view annotation) {
  if (!annotation.starts_with(annotationPrefix))
    return ModelRole::None;
  return roleNamed(annotation.substr(annotationPrefix.size())).value_or(ModelRole::None);
}

bool applyAnnotation(std::string_view annotation, FunctionModel &model) {
  if (annotation == "mpilint:collective")
    model.collective = ModelCollective::Always;
  else if (annotation == "mpilint:ends-job")
    model.endsJob = true;
  else if (const ModelRole role = annotatedRole(annotation); role != ModelRole::None)
    model.result = role;
  else
    return false;
  return true;
}

} // namespace mpilint
