"""Writes a random program, in two units, that checks its frame array at many points of its run."""

import random
import sys

FUNCTIONS = 24
PRELUDE = """\
#include <setjmp.h>
extern "C" {
void MPIX_Check_path(const unsigned *lines, unsigned depth);
extern unsigned lines[];
extern jmp_buf *landing;
unsigned draw(unsigned limit);
bool isDue();
#define CHECK (lines[depth] = __LINE__, isDue() ? MPIX_Check_path(lines, depth + 1) : void())
// The store keeps recursion from becoming a loop.
#define CALL(f) (lines[depth] = __LINE__, f(depth + 1), lines[depth + 1] = 0)
#define BEGIN if (depth > 9) return;
"""
MAIN = """\
unsigned lines[64], checks;
jmp_buf *landing;
unsigned draw(unsigned limit) {
  static unsigned long long state = 1;
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (state >> 33) % limit;
}
// In the second half they are so rare that functions fall asleep in between.
bool isDue() { return (checks < 750 || draw(300) == 0) && ++checks; }
}
int main() {
  const unsigned depth = 0;
  for (int round = 0; round < 10000000 && checks < 1500; ++round) {
    landing = nullptr;
    try { CALL(table[round % COUNT]); } catch (int) { CHECK; }
  }
  return checks < 1500;
}
"""


def statement(rng: random.Random) -> str:
    call = f"CALL(f{rng.randrange(FUNCTIONS)});"
    return rng.choice(
        [
            "CHECK;",
            "if (draw(2)) CHECK;",
            f"if (draw(2)) {call}",
            f"if (draw(3) == 0) {{ {call} return; }}",
            f"for (unsigned i = draw(3); i > 0; --i) {call}",
            "if (draw(3) == 0) CALL(table[draw(COUNT)]);",
            "if (draw(6) == 0) throw 1;",
            f"{{ jmp_buf *outer = landing; try {{ {call} }} catch (int) {{ landing = outer; CHECK; }} }}",
            f"try {{ if (draw(2)) {call} }} catch (int) {{ CHECK; throw; }}",
            "if (landing && draw(6) == 0) longjmp(*landing, 1);",
            "{ jmp_buf here, *outer = landing; landing = &here;"
            f" if (setjmp(here)) CHECK; else {call} landing = outer; }}",
        ]
    )


def main(seed: int, paths: list[str]) -> None:
    rng = random.Random(seed)
    names = [f"f{i}" for i in range(FUNCTIONS)]
    head = PRELUDE + f"#define COUNT {FUNCTIONS}\n"
    head += "".join(f"void {name}(unsigned depth);\n" for name in names)
    head += f"static void (*const table[])(unsigned) = {{{', '.join(names)}}};\n"
    units = [head, head]
    for name in names:
        body = "\n".join(statement(rng) for _ in range(rng.randint(1, 4)))
        units[rng.randrange(2)] += f"void {name}(unsigned depth) {{\nBEGIN\n{body}\n}}\n"
    for path, text in zip(paths, [units[0] + MAIN, units[1] + "}\n"]):
        with open(path, "w") as file:
            file.write(text)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
