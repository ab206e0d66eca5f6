"""The size of the machine code in a 64-bit little-endian ELF object."""

import struct

_EXECUTABLE = 4


def code_size(content: bytes) -> int:
    table, stride, count = struct.unpack_from("<40xQ10xHH", content)
    sections = (struct.unpack_from("<8xQ16xQ", content, table + i * stride) for i in range(count))
    return sum(size for flags, size in sections if flags & _EXECUTABLE)
