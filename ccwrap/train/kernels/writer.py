"""The parts of a generated kernel that all families share: its style, signature, expressions and launch."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from ccwrap.opencl.host import Launch

_CHEAP_REAL = ("({} + {})", "({} - {})", "({} * {})", "({} * {c} + {})", "({} + {})", "({} * {})")
_OTHER_REAL = ("fmax({}, {})", "fmin({}, {})", "(fabs({}) + {})", "({} / (fabs({}) + {c}))", "mad({}, {c}, {})")
_COSTLY = ("sqrt", "sqrt", "rsqrt", "exp", "exp", "log", "sin", "cos", "tanh", "native_exp", "native_sqrt", "floor")
_INTEGER = ("({} + {})", "({} - {})", "({} ^ {})", "({} * {c} + {})", "(({} >> 3) + {})", "(({} & 255) | {})")
_OTHER_INTEGER = ("min({}, {})", "max({}, {})", "({} % 61 + {})", "({} * {})")
_GROUPS: dict[int, list[tuple[int, ...]]] = {
    1: [(32,), (64,), (64,), (128,), (256,), (256,)],
    2: [(8, 8), (16, 16), (16, 16), (32, 4), (32, 8), (64, 1)],
}
_GROUPS[3] = [(8, 8, 2), (16, 4, 2), (32, 4, 1)]


class Writer:
    def __init__(self, draw: Random, name: str) -> None:
        self.name = name
        self.draw, self.parameters, self.values, self.helpers = draw, list[str](), dict[str, float](), ""
        self.type = draw.choice(["float"] * 7 + ["double", "int", "uint"])
        self.index = draw.choice(["int"] * 5 + ["uint", "uint", "size_t"])
        self.costly, self._restrict = draw.choice([0, 0, 0, 0.15, 0.4]), " restrict" * (draw.random() < 0.2)
        self.whole: tuple[int, ...] = ()
        self.local: tuple[int, ...] | None = None
        self.indices = 100

    def chance(self, share: float) -> bool:
        return self.draw.random() < share

    def real(self) -> None:
        self.type = self.type if self.is_real else "float"

    def widen(self, share: float) -> None:
        if self.is_real and self.chance(share):
            self.type = self.draw.choice(["float2", "float4", "float4"])

    @property
    def is_real(self) -> bool:
        return self.type.startswith(("float", "double"))

    def constant(self) -> str:
        if not self.is_real:
            return f"({self.type}){self.draw.choice([3, 5, 31, 1103515245])}"
        return f"{self.draw.uniform(0.1, 0.9):.3f}{'f' * (self.type != 'double')}"

    def buffer(self, name: str, elements: int, element: str = "", is_written: bool = False) -> str:
        space = "__constant" if elements < 512 and not is_written and self.chance(0.4) else "__global"
        self.parameters.append(f"{space} {'const ' * (not is_written)}{element or self.type} *{self._restrict} {name}")
        self.values[name] = elements
        return name

    def scalar(self, name: str, value: int, fixed: float = 0) -> str:
        """A parameter, or with the chance `fixed` a macro."""
        if self.chance(fixed):
            self.helpers += f"#define {name} {value}\n"
        else:
            self.parameters.append(f"{'int' if self.index == 'size_t' else self.index} {name}")
            self.values[name] = value
        return name

    def shared(self, name: str, elements: int) -> str:
        """Local memory. Returns its declaration, unless it is a parameter."""
        if self.chance(0.7):
            return f"__local {self.type} {name}[{elements}];\n"
        self.parameters.append(f"__local {self.type} *{name}")
        self.values[name] = elements
        return ""

    def expression(self, names: Sequence[str], steps: int = 0) -> str:
        """It uses every name, and has about `steps` operations more than that takes."""
        terms, draw = [*names, *self.draw.choices(names, k=steps)], self.draw
        cheap, other = (_CHEAP_REAL, _OTHER_REAL) if self.is_real else (_INTEGER, _OTHER_INTEGER)
        while terms[1:]:
            first, second = (terms.pop(draw.randrange(len(terms))) for _ in range(2))
            term = draw.choice(other if self.chance(0.15) else cheap).format(first, second, c=self.constant())
            terms.append(self.call(term) if self.is_real and self.chance(self.costly) else term)
        return terms[0]

    def call(self, term: str) -> str:
        name = self.draw.choice([each for each in _COSTLY if self.type != "double" or "native" not in each])
        if name.endswith(("sqrt", "log")):
            return f"{name}(fabs({term}) + {self.constant()})"
        return f"{name}(-fabs({term}))" if name.endswith("exp") else f"{name}({term})"

    def helper(self, names: Sequence[str], steps: int) -> str:
        """As `expression`, but perhaps in a function."""
        if self.chance(0.8):
            return self.expression(names, steps)
        own, name = [f"p{n}" for n in range(len(names))], f"{self.name}_{len(self.helpers)}"
        parameters = ", ".join(f"{self.type} {each}" for each in own)
        self.helpers += f"{self.type} {name}({parameters}) {{ return {self.expression(own, steps)}; }}\n"
        return f"{name}({', '.join(names)})"

    def space(self, dimensions: int, cost: float, local: tuple[int, ...] | None = None) -> int:
        """Choose sizes at which items of this many steps take about a millisecond. Returns their number."""
        items = min(1 << 19, int(self.draw.uniform(1, 3) * 2**20 / (cost * (1 + 10 * self.costly))))
        self.local = local or self.draw.choice(_GROUPS[dimensions])
        if dimensions == 1:
            self.whole = (max(512, 1 << items.bit_length() - 1 if self.chance(0.5) else items // 512 * 512),)
        else:
            width = self.draw.choice([w for w in (64, 128, 192, 256, 320, 512, 1024) if w <= max(64, items // 32)])
            rows = max(32, items // width // 32 * 32)
            self.whole = (width, rows) if dimensions == 2 else (width, 32, max(2, rows // 64 * 2))
        if not local and self.chance(0.3):
            self.local = None
        return self.whole[0] * (*self.whole, 1)[1] * (*self.whole, 1, 1)[2]

    def guarded(self, body: str, border: int = 0, may_leave: bool = True) -> str:
        """With the ids x, y and z, the sizes w, h and d, and `at`, the item's number."""
        ids, sizes, head = "xyz"[: len(self.whole)], "whd"[: len(self.whole)], ""
        for number, (own, size) in enumerate(zip(ids, sizes, strict=True)):
            head += f"{self.index} {own} = get_global_id({number});\n"
            if self.chance(0.15):
                head += f"{self.index} {size} = get_global_size({number});\n"
            else:
                self.scalar(size, self.whole[number], 0.08)
        head += f"{self.index} at = {('x', 'y * w + x', '(z * h + y) * w + x')[len(ids) - 1]};\n"
        tests = [f"{own} < {size}{f' - {border}' * bool(border)}" for own, size in zip(ids, sizes, strict=True)]
        inside = " && ".join([*tests, *(f"{own} >= {border}" for own in ids[:2] if border)])
        if not (border or (may_leave and self.chance(0.6))):
            return head + body
        return head + (f"if ({inside}) {{\n{body}}}\n" if self.chance(0.45) else f"if (!({inside})) return;\n{body}")

    def loop(self, name: str, end: str, body: str, start: str = "0") -> str:
        kind = "int" if start[0] == "-" or self.index == "size_t" else self.index
        return f"for ({kind} {name} = {start}; {name} < ({kind})({end}); {name}++) {{\n{body}}}\n"

    def finished(self, body: str) -> tuple[str, Launch]:
        text = f"{self.helpers}__kernel void {self.name}({', '.join(self.parameters)}) {{\n{body}}}\n"
        return text, Launch(self.whole, self.local, 0, self.indices, self.values)
