"""Scanning, hashing, packing and translating bytes, as general programs do. Few plans gain here."""

from ..builder import Builder, between
from ..scalars import I32, U8, U16, U32, U64
from ..syntax import Code, Line, block, loop, otherwise, when

_LETTERS = "u < 0.16 ? 32 : 97 + (int)(u * 977) % 26"


def _words(b: Builder, n: str) -> Code:
    """Hashes each word into a table."""
    slots = b.pick(64, 1024, 4096)
    text, counts = b.array(U8, n, fill=_LETTERS), b.array(b.pick(U16, U32), str(slots))
    mix = b.pick(f"h * {b.rng.randrange(17, 200, 2)} + ch", f"(h ^ ch) * {b.rng.randrange(3, 1 << 30, 2)}u")
    slot = counts(b.pick(f"h & {slots - 1}", f"h % {slots - 3}"))
    flush: Code = [b.pick(f"{slot} += 1;", f"{slot} = (uint32_t)i;"), Line("h = 0;", 8)]
    body: Code = [
        f"const int ch = {text('i')};",
        when("ch == 32", flush, runs="0.16"),
        otherwise(Line(f"h = {mix};", 1)),
    ]
    return ["uint32_t h = 0;", loop("i", n, body)]


def _bits(b: Builder, n: str) -> Code:
    """Packs or unpacks fields of up to 8 bits."""
    values, packed = b.array(U8, n, fill=between(0, 256)), b.array(U8, f"{n} + 1", fill=between(0, 256))
    width = b.pick(b.coefficient(I32), b.array(U8, "256", fill=between(1, 9))(values("i")))
    start = [f"{b.pick(U32, U64)} store = 0;", "int held = 0;", f"{b.index} used = 0;"]
    body: Code
    if b.chance(0.5):
        flush: Code = ["held -= 8;", Line(f"{packed('used')} = (uint8_t)(store >> held);", 2), "used++;"]
        add = [f"store = (store << width) | ({values('i')} & ((1u << width) - 1));", "held += width;"]
        body = [add, block(f"{b.pick('if', 'while')} (held >= 8)", flush, runs="0.5")]
    else:
        refill = when("held < width", Line(f"store = (store << 8) | {packed('used')};", 2), "used++;", "held += 8;")
        body = [refill, "held -= width;", f"{b.array(U16, n)('i')} = (store >> held) & ((1u << width) - 1);"]
    return [start, loop("i", n, f"const int width = {width};", body)]


def _translate(b: Builder, n: str) -> Code:
    """Copies text through a table, expanding or escaping some of it."""
    text, out = b.array(U8, n, fill=_LETTERS)("i"), b.array(U8, f"2 * {n}")
    table = b.array(U8, "256", fill=between(0, 256))
    match b.rng.randrange(3):
        case 0:
            halves = [f"{out('2 * i')} = {table(f'{text} >> 4')};", f"{out('2 * i + 1')} = {table(f'{text} & 15')};"]
            return loop("i", n, halves)
        case 1:
            return loop("i", n, f"{out('i')} = {table(text)};")
        case _:
            escape = when(f"{table(text)} < {b.pick(10, 40)}", Line(f"{out('used')} = 92;", 8), "used++;", runs="0.1")
            return [f"{b.index} used = 0;", loop("i", n, escape, f"{out('used')} = {text};", "used++;")]


def _chains(b: Builder, n: str) -> Code:
    """Probes a table that has free slots, or follows links."""
    slots = b.pick(256, 2048, 16384)
    key, found = b.array(U32, n, fill=between(1, 1e6))("i"), b.array(I32, n)("i")
    start = f"uint32_t slot = ({key} * {b.rng.randrange(3, 1 << 30, 2)}u >> 9) & {slots - 1};"
    if b.chance(0.5):
        entry = b.array(U32, str(slots), fill="e % 8 == 0 || u < 0.4 ? 0 : u * 1e6")("slot")
        walk = block(f"while ({entry} != 0 && {entry} != {key})", Line(f"slot = (slot + 1) & {slots - 1};", 5))
        return loop("i", n, start, walk, f"{found} = (int)slot;")
    link = b.array(U16, str(slots), fill=f"u * {slots}")("slot")
    return loop("i", n, start, loop("k", b.small(2, 4, 8), Line(f"slot = {link};", 0.6)), f"{found} = (int)slot;")


def _strings(b: Builder, n: str) -> Code:
    """Measures, compares or parses short terminated strings."""
    width = b.pick(8, 16, 32)
    text = b.array(U8, f"{n} + 1", str(width), fill=f"col == {width - 1} || u < 0.12 ? 0 : 48 + (int)(u * 97) % 3")
    ch = text("i", "used")
    test, step = b.pick(
        (f"{ch} != 0", ""),
        (f"{ch} != 0 && {ch} == {text('i + 1', 'used')}", ""),
        (f"{ch} >= 48 && {ch} <= 57", f"h = h * 10 + ({ch} - 48);"),
    )
    scan = block(f"while ({test})", step, "used++;", runs="5")
    store = Line(f"{b.array(U32, n)('i')} = h + (uint32_t)used;", 5)
    return loop("i", n, f"{b.index} used = 0;", "uint32_t h = 0;", scan, store)


def byte_stream(b: Builder) -> Code:
    return b.pick(_words, _bits, _translate, _chains, _strings)(b, b.length())
