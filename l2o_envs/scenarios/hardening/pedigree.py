"""The instances that an episode has made, where each came from, and which are kept."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, cast

from l2o_envs.core.arrays import Floats
from l2o_envs.core.edit import Edit
from l2o_envs.scenarios.editing.editor import Editor
from l2o_envs.scenarios.hardening.case import Hardening
from l2o_envs.scenarios.hardening.gauge import Tally

#: Mutants that are not kept stay in memory up to about this size, and at least so many of them.
HELD_BYTES, _FEWEST_HELD = 2**26, 16


@dataclass(eq=False)
class Variant:
    """A start, or the result of an edit of the variant with the ``parent`` number.

    Its ``instance`` is ``None`` while the pedigree does not hold it.
    """

    editor: Editor[Any]
    instance: Any
    number: int
    start: int
    parent: int | None = None
    edit: Edit | None = None
    tally: Tally = Tally(0, 0, 0)  # noqa: RUF009

    @cached_property
    def features(self) -> Floats:
        return self.editor.features(self.instance)


class Pedigree:
    """All variants by their numbers, and for each start the one that is ``kept``.

    It holds the instances of the starts, of the kept variants and of the ``room`` last used. Any
    other is made again from its edits, so memory does not grow by an instance a step.
    """

    def __init__(self, case: Hardening) -> None:
        self.case, self.editor = case, case.gauge.editor
        self.variants = [Variant(self.editor, x, k, k) for k, x in enumerate(case.starts)]
        self.kept = list(self.variants)
        size = len(pickle.dumps(max(case.starts, key=lambda start: start.n)))
        self.room = max(HELD_BYTES // size, _FEWEST_HELD)
        self._held: dict[int, Variant] = {}

    def recall(self, variant: Variant) -> Variant:
        """Make sure that a variant has its instance, until the next ``trim``."""
        lost = [*takewhile(lambda x: x.instance is None, self._lineage(variant))]
        if lost:
            instance = self.variants[cast(int, lost[-1].parent)].instance
            for ancestor in reversed(lost):
                instance = self.editor.apply(instance, cast(Edit, ancestor.edit))
            variant.instance = instance
        if variant.parent is not None:
            self._held[variant.number] = self._held.pop(variant.number, variant)
        return variant

    def trim(self) -> None:
        """Let go of the instances that have not been used for longest."""
        spare = (x for x in self._held.values() if x is not self.kept[x.start])
        for variant in list(islice(spare, max(len(self._held) - len(self.kept) - self.room, 0))):
            self._held.pop(variant.number).instance = None

    def mutant(self, parent: Variant, edit: Edit) -> Variant:
        """Make and add a variant."""
        instance, number = self.editor.apply(self.recall(parent).instance, edit), len(self.variants)
        child = Variant(self.editor, instance, number, parent.start, parent.number, edit)
        self.variants.append(child)
        return self.recall(child)

    def note(self, variant: Variant, tally: Tally, keep: bool | None) -> None:
        """Count some runs, and keep the variant if told to, or untold if it seems as good."""
        variant.tally = Tally.pooled([variant.tally, tally])
        costs = variant.tally.cost, self.kept[variant.start].tally.cost
        if keep or (keep is None and self.case.gauge.prefers(*costs)):
            self.kept[variant.start] = variant

    @property
    def cost(self) -> float:
        """That of the kept variants together, each counting alike however often it was run."""
        tallies = [variant.tally for variant in self.kept]
        return sum(x.above / x.runs for x in tallies) / sum(x.below / x.runs for x in tallies)

    def solution(self) -> list[dict[str, Any]]:
        """The changes that lead from the starts to the kept variants."""
        return [
            {"start": start, "mutator": edit.mutator, "stroke": [*edit.stroke], "seed": edit.seed}
            for start, variant in enumerate(self.kept)
            for edit in reversed([x.edit for x in self._lineage(variant) if x.edit])
        ]

    def _lineage(self, variant: Variant) -> Iterator[Variant]:
        """A variant and its ancestors, back to the start."""
        yield variant
        while variant.parent is not None:
            yield (variant := self.variants[variant.parent])
