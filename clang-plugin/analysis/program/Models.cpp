// What the table of MPI calls, the project file and the annotations say of each symbol.
#include "clang-plugin/analysis/program/Models.h"

#include "clang-plugin/analysis/program/ErrorExits.h"

namespace mpilint {

Models::Models(const Program &program, const Project &project) : entries_(program.symbols.size()) {
  for (SymbolId id = 0; id < entries_.size(); ++id) {
    const Symbol &symbol = program.symbols[id];
    Entry &entry = entries_[id];
    if (symbol.kind == Symbol::Kind::Global || symbol.kind == Symbol::Kind::Field) {
      if (symbol.name == dynamicTypeField)
        dynamicType = id;
      entry.role = project.findVariable(symbol.name);
      for (const Annotation &annotation : symbol.annotations)
        entry.role = annotatedRole(annotation.text);
    }
    if (symbol.kind != Symbol::Kind::Function)
      continue;
    if (const std::optional<Call> call = findCall(symbol.name)) {
      entry.call = &callInfo(*call);
      continue;
    }
    entry.model = project.findFunction(symbol.name, symbol.parameterCount);
    if (entry.model && entry.model->shipped && !entry.model->replacesBody &&
        program.definition(id) != none)
      entry.model = nullptr;
    if (entry.model && !entry.model->state.empty())
      states_.try_emplace(entry.model->state, id);
    if (symbol.annotations.empty())
      continue;
    FunctionModel &model = annotated_.emplace_back(entry.model ? *entry.model : FunctionModel());
    for (const Annotation &annotation : symbol.annotations) {
      if (annotation.parameter >= symbol.parameterCount) {
        applyAnnotation(annotation.text, model);
        continue;
      }
      model.parameters.resize(
          std::max<std::size_t>(model.parameters.size(), annotation.parameter + 1));
      model.parameters[annotation.parameter] = annotatedRole(annotation.text);
    }
    entry.model = &model;
  }
  for (const SymbolId status : findStatusVariables(program))
    if (entries_[status].role == ModelRole::None)
      entries_[status].role = ModelRole::Uniform;
}

} // namespace mpilint
