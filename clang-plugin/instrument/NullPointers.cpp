// Keeps the optimiser from deleting the path of a rank that reads through a null pointer.
#include "clang-plugin/instrument/NullPointers.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace mpilint {

void keepNullDereferences(Module &module, const Survey &survey) {
  if (survey.collective.empty())
    return;
  SmallVector<Function *> pending;
  for (Function &function : module)
    if (!function.isDeclarationForLinker() && !function.isWeakForLinker() &&
        !survey.standard.contains(function.getSubprogram()))
      pending.push_back(&function);
  // Its callers too, or it could no longer be inlined into them.
  while (!pending.empty()) {
    Function &function = *pending.pop_back_val();
    if (function.nullPointerIsDefined())
      continue;
    function.addFnAttr(Attribute::NullPointerIsValid);
    for (User *user : function.users())
      if (auto *call = dyn_cast<CallBase>(user))
        pending.push_back(call->getFunction());
  }
}

} // namespace mpilint
