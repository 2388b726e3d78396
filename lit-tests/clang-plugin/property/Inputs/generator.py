"""Makes random C programs that are uniform by construction, or that break its rules a few times.

Every variable is declared uniform or local. A program that keeps the rules assigns uniform variables
only from uniform values and under uniform control, and makes collectives only under uniform control.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

WORLD = "MPI_COMM_WORLD"
FUNCTIONS = 3
DEPTH = 3


@dataclass(frozen=True)
class Scope:
    function: int
    depth: int = 0
    together: bool = True  # all ranks are here
    may_break: bool = False  # the innermost loop is run as this statement is: together or alone


class Generator:
    def __init__(self, name: str, seed: int, slip_rate: float) -> None:
        self.name = name
        self.random = random.Random(seed)
        self.slip_rate = slip_rate

    def program(self) -> str:
        """Its entry point is called `name`."""
        name = self.name
        text = (
            f"struct {name}_state {{ unsigned same, mine, alike[2], own[2]; }};\n"
            f"static unsigned {name}_same, {name}_mine;\n"
            f"static unsigned {name}_mix(unsigned a, unsigned b) {{ return a < b ? a + 1 : b; }}\n"
            f"static void {name}_set(unsigned *to, unsigned value) {{ *to = value; }}\n"
            f"static unsigned {name}_sum(unsigned x) {{\n{self.reduction('Allreduce', 'x')}\n"
            "return x;\n}\n"
        )
        for function in range(FUNCTIONS):
            text += (
                f"static unsigned {name}_f{function}(struct {name}_state *s, unsigned u, unsigned v) {{\n"
                f"unsigned w = 1, x = v, t = 0;\n{self.block(Scope(function))}\n"
                f"return {self.value(True)};\n}}\n"
            )
        return text + (
            f"void {name}(void) {{\nint rank;\nMPI_Comm_rank({WORLD}, &rank);\n"
            f"struct {name}_state state = {{0}};\nstate.mine = {name}_mine = rank;\n"
            f"{name}_f{FUNCTIONS - 1}(&state, 2, rank);\nMPI_Barrier({WORLD});\n}}\n"
        )

    def slips(self) -> bool:
        return self.random.random() < self.slip_rate

    def variable(self, uniform: bool) -> str:
        same = ["u", "w", "s->same", "s->alike[1]", f"{self.name}_same"]
        mine = ["v", "x", "s->mine", "s->own[1]", f"{self.name}_mine"]
        return self.random.choice(same if uniform else mine)

    def value(self, uniform: bool) -> str:
        first = self.variable(uniform and not self.slips())
        second = self.variable(uniform or self.random.random() < 0.5)
        number = self.random.randint(1, 4)
        return self.random.choice(
            [
                first,
                f"({first} + {number})",
                f"({first} * {number} + {second})",
                f"{self.name}_mix({first}, {second})",
                f"({first} % 2 ? {second} : {number})",
            ]
        )

    def condition(self, uniform: bool) -> str:
        test = f"{self.value(uniform)} % {self.random.randint(2, 3)} {self.random.choice(['==', '!='])} 0"
        if self.random.random() < 0.2:
            return f"({test} {self.random.choice(['&&', '||'])} {self.condition(uniform)})"
        return test

    def reduction(self, call: str, variable: str) -> str:
        return f"MPI_{call}(MPI_IN_PLACE, &{variable}, 1, MPI_UNSIGNED, MPI_SUM, {WORLD});"

    def block(self, scope: Scope) -> str:
        count = self.random.randint(1, 3) if scope.depth else self.random.randint(3, 6)
        return "\n".join(self.statement(scope) for _ in range(count))

    def statement(self, scope: Scope) -> str:
        kinds: list[Callable[[Scope], str]] = [self.assignment, self.assignment]
        if scope.depth < DEPTH:
            kinds += [self.branch, self.loop, self.switch]
        if scope.depth and (scope.together or scope.may_break or self.slips()):
            kinds += [self.jump]
        if scope.together or self.slips():
            kinds += [self.collective, self.agreed_branch, self.balanced_branch, self.vote]
            kinds += [self.call] * 3 if scope.function else []
        return self.random.choice(kinds)(scope)

    def assignment(self, scope: Scope) -> str:
        uniform = self.random.random() < 0.5 and (scope.together or self.slips())
        target, value = self.variable(uniform), self.value(uniform)
        return self.random.choice(
            [f"{target} = {value};", f"{target} += {value};", f"{self.name}_set(&{target}, {value});"]
        )

    def nested(self, scope: Scope, uniform: bool) -> Scope:
        """The scope under a condition: a local one keeps its ranks from leaving a shared loop."""
        may_break = scope.may_break and (uniform or not scope.together)
        return Scope(scope.function, scope.depth + 1, scope.together and uniform, may_break)

    def branch(self, scope: Scope) -> str:
        uniform = self.random.random() < 0.6
        inner = self.nested(scope, uniform)
        otherwise = f" else {{\n{self.block(inner)}\n}}" if self.random.random() < 0.4 else ""
        return f"if ({self.condition(uniform)}) {{\n{self.block(inner)}\n}}{otherwise}"

    def loop(self, scope: Scope) -> str:
        uniform = self.random.random() < 0.6
        body = self.block(replace(self.nested(scope, uniform), may_break=True))
        return f"for (unsigned n = {self.value(uniform)} % 3; n > 0; n--) {{\n{body}\n}}"

    def switch(self, scope: Scope) -> str:
        uniform = self.random.random() < 0.6
        inner = self.nested(scope, uniform)
        return (
            f"switch ({self.value(uniform)} % 3) {{\ncase 0:\n{self.block(inner)}\n"
            f"case 1:\n{self.block(inner)}\nbreak;\n}}"
        )

    def jump(self, scope: Scope) -> str:
        if scope.may_break and (not scope.together or self.random.random() < 0.7):
            return f"if ({self.condition(scope.together)})\n{self.random.choice(['break', 'continue'])};"
        return f"if ({self.condition(True)})\nreturn {self.value(True)};"

    def collective(self, _: Scope) -> str:
        target = self.variable(self.random.random() < 0.5)
        return self.random.choice(
            [
                f"MPI_Barrier({WORLD});",
                f"MPI_Bcast(&{target}, 1, MPI_UNSIGNED, {self.value(True)} % 3, {WORLD});",
                self.reduction("Allreduce", target),
                self.reduction("Scan", self.variable(self.slips())),
                f"{target} = {self.name}_sum({self.value(False)});",
            ]
        )

    def agreed_branch(self, scope: Scope) -> str:
        agree = self.random.choice(
            [self.reduction("Allreduce", "t"), f"MPI_Bcast(&t, 1, MPI_UNSIGNED, 0, {WORLD});"]
        )
        inner = replace(self.nested(scope, True), depth=DEPTH)
        return (
            f"t = {self.value(False)};\n{'' if self.slips() else agree}\n"
            f"if (t % 2) {{\n{self.block(inner)}\n}}"
        )

    def balanced_branch(self, scope: Scope) -> str:
        inner = replace(self.nested(scope, False), depth=DEPTH)
        other = f"MPI_Barrier({WORLD});" if self.slips() else self.reduction("Allreduce", "x")
        return (
            f"if ({self.condition(False)}) {{\n{self.block(inner)}\nv = {self.name}_sum(v);\n"
            f"}} else {{\n{other}\n{self.block(inner)}\n}}"
        )

    def vote(self, _: Scope) -> str:
        return f"w = {self.condition(True)} && {self.name}_sum({self.value(False)}) > 2;"

    def call(self, scope: Scope) -> str:
        callee = f"{self.name}_f{self.random.randrange(scope.function)}"
        return f"{self.variable(True)} = {callee}(s, {self.value(True)}, {self.value(False)});"
