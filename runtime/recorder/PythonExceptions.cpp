// Records the exception that ends a script. By the time that mpi4py calls MPI_Finalize, it is gone.
//
// The interpreter calls all of this itself, with its lock held, and it uses only the stable API.
#include "runtime/recorder/Python.h"
#include "runtime/recorder/Threads.h"

#include <dlfcn.h>
#include <vector>

namespace mpilint::recorder {
namespace {

template <class Result, class... Arguments>
Result callPython(const char *name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

/// Owns a reference. What fails gives a null one, and so does whatever is asked of that.
class PythonObject {
public:
  explicit PythonObject(void *object) : object_(object, release) {
    if (object == nullptr)
      callPython<void>("PyErr_Clear");
  }

  explicit operator bool() const { return object_ != nullptr; }
  PythonObject operator[](const char *attribute) const {
    return apply("PyObject_GetAttrString", attribute);
  }
  std::string text() const {
    const PythonObject bytes =
        apply("PyObject_Str").apply("PyUnicode_AsEncodedString", "utf-8", "surrogateescape");
    return bytes ? callPython<const char *>("PyBytes_AsString", bytes.object_.get()) : "";
  }

private:
  static void release(void *object) { callPython<void>("Py_DecRef", object); }
  template <class... Rest> PythonObject apply(const char *function, Rest... rest) const {
    return PythonObject(object_ ? callPython<void *>(function, object_.get(), rest...) : nullptr);
  }

  std::unique_ptr<void, void (*)(void *)> object_;
};

[[gnu::noinline]] void recordException(void *arguments) {
  const auto argument = [&](ssize_t index) {
    return PythonObject(callPython<void *>("PySequence_GetItem", arguments, index));
  };
  std::vector<std::uint64_t> places;
  for (PythonObject link = argument(3); link["tb_frame"]; link = link["tb_next"]) {
    const PythonObject code = link["tb_frame"]["f_code"];
    const std::string name = code[code["co_qualname"] ? "co_qualname" : "co_name"].text();
    places.push_back(nameScriptPlace(name + '\n' + code["co_filename"].text(),
                                     std::max(std::atoi(link["tb_lineno"].text().c_str()), 1)));
  }
  const std::string message = argument(2).text();

  static ScriptStack &raised = *live().allocateChunk<ScriptStack>(ChunkKind::ScriptException);
  shared(raised.depth).store(0);
  raised.thread = thisThread().index;
  raised.calls = thisThread().calls;
  raised.exception.assign(argument(1)["__name__"].text() + (message.empty() ? "" : ": ") +
                          message.substr(0, message.find('\n')));
  const std::size_t depth = std::min(places.size(), stackCapacity);
  std::copy_n(places.rbegin(), depth, raised.stack.begin());
  shared(raised.depth).store(depth);
}

int onAuditEvent(const char *event, void *arguments, void *) {
  // With frames left, a library has printed an exception and the script goes on.
  if (std::strcmp(event, "sys.excepthook") == 0 && isCheckedProcess() && hashPythonFrames() == 0)
    recordException(arguments);
  return 0;
}

int addAuditHook(void *) {
  if (callPython<int>("PySys_AddAuditHook", onAuditEvent, static_cast<void *>(nullptr)) != 0)
    callPython<void>("PyErr_Clear");
  return 0;
}

} // namespace

void watchPythonExceptions() {
  // Adding the hook needs the lock, and asking for that to be done does not.
  if (hashPythonFrames() != 0)
    callPython<int>("Py_AddPendingCall", addAuditHook, static_cast<void *>(nullptr));
}

} // namespace mpilint::recorder
