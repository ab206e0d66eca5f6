"""Software pipelines on Hexagon: unroll factors and IIs, found by trial and checked in the emitted code."""
