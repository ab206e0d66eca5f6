"""The program families. Each recipe declares its arguments on a builder and returns the kernel's body."""

from collections.abc import Callable

from ..builder import Builder
from ..syntax import Code, block
from . import (
    algebra,
    bitmaps,
    blocks,
    butterflies,
    columns,
    contractions,
    fields,
    fixed_point,
    geometry,
    images,
    irregular,
    lattices,
    learning,
    maps,
    particles,
    recurrences,
    reductions,
    scratch,
    signals,
    solvers,
    stencils,
    text,
)

Recipe = Callable[[Builder], Code]

# These do work in proportion to the size squared, so none of them swamps the others in a sequence.
_QUADRATIC: tuple[Recipe, ...] = (
    reductions.matrix_vector,
    reductions.reduction,
    reductions.normalisation,
    maps.outer_update,
    maps.layout,
    maps.elementwise,
    stencils.stencil_1d,
    stencils.stencil_2d,
    images.window,
    images.separable,
    images.pixels,
    signals.fir,
    signals.recursive_filter,
    recurrences.table,
    recurrences.prefix_sum,
    particles.all_pairs,
    particles.small_transform,
    irregular.indirect,
    irregular.scan,
)
_CUBIC: tuple[Recipe, ...] = (
    contractions.contraction_3,
    contractions.triangular_product,
    contractions.product_chain,
    contractions.semiring,
    reductions.pairwise_statistics,
    recurrences.relaxation,
    solvers.elimination,
)
_SOLITARY: tuple[Recipe, ...] = (contractions.contraction_4, stencils.stencil_3d, signals.complex_signal)


def sequence(b: Builder) -> Code:
    """Two or three unrelated nests in one function."""
    b.several_nests = True
    pool = b.pick(_QUADRATIC, _QUADRATIC, _QUADRATIC + _CUBIC, _CUBIC)
    return [block("", recipe(b)) for recipe in b.rng.sample(pool, b.pick(2, 2, 3))]


ORIGINAL: dict[str, Recipe] = {recipe.__name__: recipe for recipe in (*_CUBIC, *_QUADRATIC, *_SOLITARY, sequence)}
_ADDED: tuple[Recipe, ...] = (
    fixed_point.fixed_point,
    bitmaps.byte_image,
    lattices.row_programme,
    fields.coupled_fields,
    geometry.record_array,
    columns.running_statistics,
    learning.learning_step,
    algebra.vector_algebra,
    butterflies.butterfly_passes,
    blocks.short_blocks,
    text.byte_stream,
    scratch.scratch_array,
)
RECIPES: dict[str, Recipe] = ORIGINAL | {recipe.__name__: recipe for recipe in _ADDED}
