"""The plane in SVG's whole-number coordinates, which keep a page of many maps small."""

from collections.abc import Iterable

import numpy as np

from l2o_envs.core.arrays import Floats

WIDTH, _MARGIN = 1000, 45
#: A map is at least and at most so many times as high as wide.
_SHAPES = 0.6, 1.0


class Canvas:
    """A frame around some points, with the same scale on both axes."""

    def __init__(self, points: Floats) -> None:
        extent, self.middle = np.ptp(points, axis=0), (points.min(axis=0) + points.max(axis=0)) / 2
        self.width, self.height = WIDTH, round(WIDTH * np.clip(extent[1] / extent[0], *_SHAPES))
        self.size = np.array([self.width, self.height])
        self.scale = float(min((self.size - 2 * _MARGIN) / extent))

    def pixels(self, points: Floats | list[float]) -> list[list[int]]:
        """An x and a y for each point."""
        moved = (np.reshape(points, (-1, 2)) - self.middle) * [self.scale, -self.scale]
        pixels: list[list[int]] = np.rint(moved + self.size / 2).astype(int).tolist()
        return pixels

    def dots(self, points: Floats) -> str:
        """A path of strokes without length, which round caps turn into dots."""
        return "".join(f"M{x} {y}h0" for x, y in self.pixels(points))

    def region(self, lines: Iterable[Floats]) -> str:
        """A path of closed lines."""
        return "".join(
            "M" + "L".join(f"{x} {y}" for x, y in self.pixels(one)) + "z" for one in lines
        )

    def ticks(self, axis: int) -> list[tuple[int, int]]:
        """Whole numbers along an axis, and their pixels."""
        half = (self.size[axis] / 2 - _MARGIN) / self.scale
        step = int(self.width / self.scale / 12) + 1
        first = int(np.ceil((self.middle[axis] - half) / step)) * step
        values = range(first, int(np.floor(self.middle[axis] + half)) + 1, step)
        return [(value, self.pixels([value, value])[0][axis]) for value in values]
