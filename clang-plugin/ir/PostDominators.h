// Post-dominators of any graph, by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance
// Algorithm". LLVM's own tree cannot leave out edges.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

namespace mpilint {

using Successors = llvm::SmallVector<std::uint32_t, 2>;

/// For each vertex, the nearest one that is on all its paths to `exit`, or UINT32_MAX if it has no
/// such path.
inline std::vector<std::uint32_t> findPostDominators(llvm::ArrayRef<Successors> graph,
                                                     std::uint32_t exit) {
  constexpr std::uint32_t unset = UINT32_MAX;
  std::vector<Successors> predecessors(graph.size());
  for (std::uint32_t at = 0; at < graph.size(); ++at)
    for (const std::uint32_t next : graph[at])
      predecessors[next].push_back(at);

  std::vector<std::uint32_t> postOrder;
  std::vector<std::uint32_t> number(graph.size(), unset);
  number[exit] = 0;
  for (std::vector<std::uint32_t> stack{exit}; !stack.empty();) {
    if (Successors &left = predecessors[stack.back()]; left.empty()) {
      number[stack.back()] = postOrder.size();
      postOrder.push_back(stack.back());
      stack.pop_back();
    } else if (const std::uint32_t before = left.pop_back_val(); number[before] == unset) {
      number[before] = 0;
      stack.push_back(before);
    }
  }
  postOrder.pop_back();

  std::vector<std::uint32_t> parent(graph.size(), unset);
  parent[exit] = exit;
  for (bool changed = true; std::exchange(changed, false);)
    for (const std::uint32_t at : llvm::reverse(postOrder)) {
      std::uint32_t join = unset;
      for (std::uint32_t next : graph[at]) {
        if (parent[next] == unset)
          continue;
        while (join != unset && join != next)
          number[join] < number[next] ? join = parent[join] : next = parent[next];
        join = next;
      }
      changed |= std::exchange(parent[at], join) != join;
    }
  return parent;
}

} // namespace mpilint
