"""Means over the instances that are nearest to a point.

Instances at one place are equally near. Where only some of them are needed, each counts in part,
so their order does not matter.
"""

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.scenarios.instance_space.mesh import Mesh


class LocalMeans:
    """Of a table with a row for each of a mesh's instances."""

    def __init__(self, mesh: Mesh, values: Array) -> None:
        self.mesh, self.values = mesh, values
        self.totals = np.zeros((len(mesh.sites), values.shape[1]))
        np.add.at(self.totals, mesh.site_of, values)

    def at(self, points: Floats, count: int) -> Floats:
        """A row for each point, of so many instances."""
        return self._sums(self._nearest(points, count), np.full(len(points), count)) / count

    def around(self, instances: Ints, count: int) -> Floats:
        """A row for each of some instances, of so many others."""
        own = self.mesh.site_of[instances]
        others = self.mesh.sizes[own] - 1
        taken = others.clip(max=count)
        here = (taken / others.clip(1))[:, None] * (self.totals[own] - self.values[instances])
        beyond = self._nearest(self.mesh.sites[own], count + 1)[:, 1:]
        return np.asarray(here + self._sums(beyond, count - taken)) / count

    def _nearest(self, points: Floats, count: int) -> Ints:
        return np.asarray(self.mesh.tree.query(points, min(count, len(self.mesh.sites)))[1])

    def _sums(self, sites: Ints, needed: Ints) -> Floats:
        """Over as many instances as each row needs, from its sites in turn."""
        sums = np.zeros((len(sites), self.totals.shape[1]))
        for site in sites.T:
            taken = np.minimum(needed, self.mesh.sizes[site])
            sums += (taken / self.mesh.sizes[site])[:, None] * self.totals[site]
            needed = needed - taken
        return sums
