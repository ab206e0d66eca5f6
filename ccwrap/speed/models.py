"""The models for speed. numpy and onnxruntime are imported only when a function needs one."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ccwrap.core import installation
from ccwrap.predict import card

if TYPE_CHECKING:
    from ccwrap.predict.sequences import SequenceModel
    from ccwrap.speed.model import Model
    from ccwrap.speed.wide_model import WideModel


class Models:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._cards: dict[str, card.Card] = {}
        self._loops: dict[str, Model] = {}

    def architectures(self, with_ast: bool) -> list[str]:
        """Those that the loop model has measurements for."""
        if (name := card.NAME_WITH_AST if with_ast else card.NAME) not in self._cards:
            self._cards[name] = card.read(card.home_of_loops(self.folder), name)
        return self._cards[name].architectures

    def loops(self, with_ast: bool = False) -> Model:
        if (name := card.NAME_WITH_AST if with_ast else card.NAME) not in self._loops:
            installation.limit_threads()
            from ccwrap.speed.model import Model

            self._loops[name] = Model(card.home_of_loops(self.folder), name)
        return self._loops[name]

    @cached_property
    def sequences(self) -> SequenceModel:
        installation.limit_threads()
        from ccwrap.predict.sequences import SequenceModel

        return SequenceModel(self.folder)

    @cached_property
    def wide(self) -> WideModel:
        installation.limit_threads()
        from ccwrap.speed.wide_model import WideModel

        return WideModel(self.folder)
