"""The part of the plane that instances occupy, as triangles, and the gaps within it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import Delaunay, KDTree

from l2o_envs.core.arrays import Array, Floats, Ints

#: Instances farther apart than this, in usual spacings, have empty space between them. Among
#: uniform points hardly any neighbours are.
_REACH = 3.5
_MOST_GAPS = 5


class Gap(NamedTuple):
    """A disc without instances, whose centre lies between some."""

    x: float
    y: float
    radius: float


class Mesh:
    """The Delaunay triangulation of the places that have instances.

    Attributes
    ----------
    sites, site_of, sizes
        The distinct places, each instance's, and how many instances each has.
    triangles, neighbors, areas
        For each triangle: three sites, the triangle opposite each or -1, and its area.
    occupied
        Which triangles are small enough to count as covered by instances.
    """

    def __init__(self, points: Floats) -> None:
        self.sites, self.site_of = np.unique(points.round(6), axis=0, return_inverse=True)
        self.sizes: Ints = np.bincount(self.site_of)
        self.tree, self._delaunay = KDTree(self.sites), Delaunay(self.sites)
        self.triangles: Ints = self._delaunay.simplices
        self.neighbors: Ints = self._delaunay.neighbors
        corners = self.sites[self.triangles]
        self.areas: Floats = abs(np.linalg.det(corners[:, 1:] - corners[:, :1])) / 2
        self.reach = _REACH * float(np.sqrt(self.areas.sum() / len(self.sites)))
        longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        self.occupied: Array = longest <= max(self.reach, longest.min())

    def triangle_at(self, points: Floats) -> Ints:
        """The triangle that each point lies in, or -1."""
        return self._delaunay.find_simplex(points)

    def instances_of(self, triangles: Ints) -> Array:
        """Which instances lie on a corner of some triangles."""
        return np.isin(self.site_of, self.triangles[triangles])

    def covers(self, points: Floats) -> Array:
        """Whether each point lies among instances, and not in a gap or outside."""
        triangles = self.triangle_at(points)
        inside = (triangles >= 0) & self.occupied[triangles]
        return np.asarray(inside | (self.clearance(points) < self.reach / _REACH / 2))

    def outline(self, triangles: Ints) -> Iterator[Floats]:
        """The closed lines around some triangles, and around the holes among them."""
        following = defaultdict[int, list[int]](list)
        rows, sides = np.nonzero(~np.isin(self.neighbors[triangles], triangles))
        starts, ends = (self.triangles[triangles[rows], (sides + turn) % 3] for turn in (1, 2))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            following[start].append(end)
        for start in list(following):
            line = [start]
            while following[line[-1]]:
                line.append(following[line[-1]].pop())
            if len(line) > 1:
                yield self.sites[line]

    def clearance(self, points: Floats) -> Floats:
        """How far each point is from the nearest instance."""
        return np.asarray(self.tree.query(points)[0])

    @property
    def own_clearance(self) -> Floats:
        """How far each instance is from the nearest other."""
        apart = self.tree.query(self.sites, [2])[0][:, 0]
        return np.where(self.sizes > 1, 0, apart)[self.site_of]

    @cached_property
    def gaps(self) -> list[Gap]:
        """The largest that do not overlap, if they are wider than chance makes them."""
        corners = self.sites[self.triangles[~self.occupied & (self.areas > 1e-12)]]
        sides = corners[:, 1:] - corners[:, :1]
        offsets = np.linalg.solve(2 * sides, (sides**2).sum(axis=2, keepdims=True))[..., 0]
        centres, radii = corners[:, 0] + offsets, np.linalg.norm(offsets, axis=1)
        eligible, found = (self.triangle_at(centres) >= 0) & (2 * radii > self.reach), list[Gap]()
        while eligible.any() and len(found) < _MOST_GAPS:
            widest = np.where(eligible, radii, 0).argmax()
            found.append(Gap(*np.append(centres[widest], radii[widest]).tolist()))
            eligible &= np.linalg.norm(centres - centres[widest], axis=1) > radii + radii[widest]
        return found
