// Every row of the table of calls fits this MPI's declaration, whether it is wrapped or not.
// RUN: %mpicxx -std=c++20 -fsyntax-only -w -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX \
// RUN:   -I%root -I%include %s

// No large-count form of the library's slips past a wrapper of its plain form.
// RUN: nm -Dj --defined-only %runtime | grep ^MPI_ | sort > %t.wrapped
// RUN: echo 'int main() {}' | %mpicc -xc - -xnone -Wl,--no-as-needed -o %t
// RUN: nm -Dj --defined-only $(ldd %t | grep -o '/[^ ]*/libmpi[^ ]*') | sort -u > %t.all
// RUN: grep -qx MPI_Bcast %t.all
// RUN: sed 's/$/_c/' %t.wrapped | sort | comm -12 - %t.all | comm -23 - %t.wrapped | count 0
#include "runtime/wrappers/Wrap.h"

using mpilint::Role;

template <class Type, class... Any> constexpr bool isOneOf = (std::is_same_v<Type, Any> || ...);

template <class T> constexpr bool fits(Role role) {
  using enum Role;
  constexpr bool isWritable = std::is_pointer_v<T> && !std::is_const_v<std::remove_pointer_t<T>>;
  switch (role) {
  case Comm:
    return isOneOf<T, MPI_Comm>;
  case Win:
    return isOneOf<T, MPI_Win>;
  case File:
    return isOneOf<T, MPI_File>;
  case NewComm:
  case FreedComm:
    return isOneOf<T, MPI_Comm *>;
  case NewWin:
  case FreedWin:
    return isOneOf<T, MPI_Win *>;
  case NewFile:
  case FreedFile:
    return isOneOf<T, MPI_File *>;
  case NewRequest:
  case Request:
  case Requests:
    return isOneOf<T, MPI_Request *>;
  case Status:
  case Statuses:
    return isOneOf<T, MPI_Status *>;
  case Type:
  case SendType:
  case RecvType:
  case ElementType:
    return isOneOf<T, MPI_Datatype>;
  case Op:
    return isOneOf<T, MPI_Op>;
  case Info:
    return isOneOf<T, MPI_Info>;
  case Group:
    return isOneOf<T, MPI_Group>;
  case Count:
  case SendCount:
  case RecvCount:
    return isOneOf<T, int, MPI_Count>;
  case SendCounts:
  case RecvCounts:
    return isOneOf<T, const int *, const MPI_Count *>;
  case Root:
  case Source:
  case Destination:
  case SendTag:
  case RecvTag:
    return isOneOf<T, int>;
  case SendBuffer:
    return isOneOf<T, const void *>;
  case Buffer:
  case RecvBuffer:
  case Rank:
  case Flag:
  case Index:
  case VaryingResult:
  case Size:
  case Result:
    return isWritable;
  default:
    return true;
  }
}

template <class Returned, class... Types>
constexpr bool matches(const mpilint::CallInfo &info, Returned (*)(Types...)) {
  std::size_t next = 0;
  return sizeof...(Types) == info.parameterCount && (fits<Types>(info.roles[next++]) && ...);
}

#define ASSERT_ROW(Unused, Symbol, Name, ...)                                                      \
  static_assert(matches(callInfo(mpilint::Call::Name), decltype(&P##Symbol){}), #Name);
#define MPILINT_CALL(Number, Name, Base, Family, Mode, Needs, ...)                                 \
  MPILINT_IF_##Needs(ASSERT_ROW, , Name, )
#include <mpilint/Calls.def>
