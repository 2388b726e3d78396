// What a project file or a source annotation says of a function or a variable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint {

/// The part that a parameter, a result or a variable plays. Where a role writes to a parameter, it
/// writes to what the argument points or refers to.
enum class ModelRole : std::uint8_t {
  None,
  /// A communicator, or a handle that carries one. The call is collective over it, and Uniform and
  /// RankDependent are relative to it.
  Communicator,
  /// Becomes a handle that carries the call's communicator. A handle passed by value is changed in
  /// the caller's variable.
  CarriesCommunicator,
  /// An input that all ranks must pass alike.
  MustAgree,
  /// Becomes equal on all ranks.
  Uniform,
  /// Becomes a value that may differ between ranks: a clock, a process ID, a file test.
  MayVary,
  /// Becomes a value that differs between ranks.
  RankDependent,
  /// Becomes the rank itself.
  Rank,
  /// For a function that computes: only read, or read and written, whatever its type allows.
  In,
  InOut,
  /// For the result of one: its object or first argument, or a new object that holds the outcome.
  First,
  NewObject,
  /// A function or callable that runs on a new thread, with the arguments that follow it.
  ThreadBody,
};

enum class ModelCollective : std::uint8_t {
  No,
  /// Over the Communicator parameter, or over an unknown communicator where there is none.
  Always,
  /// Only where the handle is known to carry a communicator: the same call also serves serial
  /// files.
  IfParallel,
};

struct FunctionModel {
  ModelCollective collective = ModelCollective::No;
  bool endsJob = false;
  /// Its result and outputs follow from its inputs.
  bool computes = false;
  /// What it computes is the contents of the file that its inputs name.
  bool opensFile = false;
  /// It applies even if it is shipped and the program holds a body, as for a library of templates.
  bool replacesBody = false;
  ModelRole result = ModelRole::None;
  /// In declaration order, without `this`. May be shorter than the real list.
  std::vector<ModelRole> parameters;
  /// Names a hidden global that the call updates from its arguments and computes its result from,
  /// such as the seed of `rand`. Empty for none.
  std::string state;
  /// A shipped model yields to a function of that name whose body the program holds. The user's own
  /// models and annotations override the body at calls.
  bool shipped = false;

  ModelRole parameter(std::size_t index) const {
    return index < parameters.size() ? parameters[index] : ModelRole::None;
  }
  bool operator==(const FunctionModel &) const = default;
};

/// The role that a project file spells so.
std::optional<ModelRole> roleNamed(std::string_view name);

/// The role that the text of an `annotate` attribute from <mpilint/annotate.h> gives to a
/// parameter, a variable or a field; None for anyone else's text.
ModelRole annotatedRole(std::string_view annotation);

/// Adds an `annotate` attribute of the function itself to its model; false for anyone else's text.
bool applyAnnotation(std::string_view annotation, FunctionModel &model);

} // namespace mpilint
