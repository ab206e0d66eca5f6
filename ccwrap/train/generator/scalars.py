"""The C element types of generated programs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scalar:
    """An arithmetic C type. `tag` is its suffix in the names of inline functions."""

    name: str
    tag: str
    size: int
    real: bool = False
    signed: bool = True

    def __str__(self) -> str:
        return self.name

    def literal(self, value: float) -> str:
        if not self.real:
            return str(int(value))
        return repr(float(f"{value:.9g}")) + ("f" if self.size == 4 else "")

    def libm(self, function: str, argument: str) -> str:
        return f"{function}{'f' if self.size == 4 else ''}({argument})"

    @property
    def promoted(self) -> "Scalar":
        """The type in which C does arithmetic on this one."""
        return I32 if self.size < 4 else self


F32 = Scalar("float", "f32", 4, real=True)
F64 = Scalar("double", "f64", 8, real=True)
I8 = Scalar("int8_t", "i8", 1)
I16 = Scalar("int16_t", "i16", 2)
I32 = Scalar("int", "i32", 4)
I64 = Scalar("int64_t", "i64", 8)
U8 = Scalar("uint8_t", "u8", 1, signed=False)
U16 = Scalar("uint16_t", "u16", 2, signed=False)
U32 = Scalar("uint32_t", "u32", 4, signed=False)
U64 = Scalar("uint64_t", "u64", 8, signed=False)

REALS = (F32, F64)
INTEGERS = (I32, I32, I32, U32, I64, I16, U8, U16, I8)
