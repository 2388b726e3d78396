// make-record FOLDER RANKS RANKS_PER_NODE: saves the record of a synthetic deadlocked job.
#include "lit-tests/unit/record/Synthetic.h"

#include "runtime/record/RunFolder.h"

#include <cstdio>
#include <cstdlib>

int main(int argc, char **argv) {
  if (argc != 4) {
    std::fputs("usage: make-record FOLDER RANKS RANKS_PER_NODE\n", stderr);
    return 2;
  }
  const mpilint::SyntheticJob job{std::atoi(argv[2]), std::atoi(argv[3])};
  const mpilint::record::RunFolder folder(argv[1]);
  for (int node = 0; node < job.nodes(); ++node) {
    if (!folder.save(job.image(node))) {
      std::perror(argv[1]);
      return 1;
    }
  }
  return 0;
}
