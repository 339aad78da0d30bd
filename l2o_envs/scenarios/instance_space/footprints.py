"""TRACE (Muñoz and Smith-Miles, 2017): the region in which a solver can be expected to be good.

The triangles around which most instances are good form connected patches. A patch is kept if it
is pure enough, and too large to be chance. One that is not is cut down to where more of them are
good, and tried again.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy import stats
lazy from scipy.sparse import coo_array, csgraph

from l2o_envs.core.arrays import Array, Ints
from l2o_envs.scenarios.instance_space.mesh import Mesh
from l2o_envs.scenarios.instance_space.neighbors import LocalMeans

_LEVELS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.99
#: Chance must be less likely than this, over the number of instances, to explain a patch.
_CHANCE = 0.01


class Footprint(NamedTuple):
    """A solver's region.

    Attributes
    ----------
    area
        As a share of the area that instances occupy.
    density
        Of its instances, as a multiple of that in all the occupied area.
    purity
        The share of its instances on which the solver is good.
    triangles
        Their numbers in the mesh.
    """

    area: float
    density: float
    purity: float
    instances: int
    triangles: Ints


def trace(mesh: Mesh, good: Array, purity: float) -> Iterator[Footprint]:
    """A footprint for each column of flags, of which each patch has at least that purity."""
    nearby = LocalMeans(mesh, good).at(mesh.sites, int(np.clip(len(good) ** 0.5 / 2, 5, 40)))
    whole = mesh.areas[mesh.occupied].sum()
    usual = mesh.instances_of(np.flatnonzero(mesh.occupied)).sum()
    for flags, around in zip(good.T, nearby.T, strict=True):
        shares = around[mesh.triangles].mean(axis=1)
        kept = np.zeros_like(mesh.occupied)
        for level in _LEVELS:
            kept |= _pure_patches(mesh, mesh.occupied & ~kept & (shares > level), flags, purity)
        inside = flags[mesh.instances_of(triangles := np.flatnonzero(kept))]
        area, size = float(mesh.areas[triangles].sum() / whole), len(inside)
        density, pure = (size / usual / area, inside.mean()) if area else (0, 0)
        yield Footprint(area, float(density), float(pure), size, triangles)


def _pure_patches(mesh: Mesh, chosen: Array, good: Array, purity: float) -> Array:
    """Those of the chosen triangles whose patch is to be kept."""
    one, side = np.nonzero(chosen[:, None] & chosen[mesh.neighbors] & (mesh.neighbors >= 0))
    links = coo_array((np.ones(len(one)), (one, mesh.neighbors[one, side])), (len(chosen),) * 2)
    patches, patch_of = csgraph.connected_components(links, directed=False)
    pairs = np.unique(patch_of[chosen, None].astype(int) * len(mesh.sites) + mesh.triangles[chosen])
    patch, site = np.divmod(pairs, len(mesh.sites))
    size = np.bincount(patch, mesh.sizes[site], patches)
    good_ones = np.bincount(patch, np.bincount(mesh.site_of, good)[site], patches)
    kept = (size > 0) & (good_ones >= purity * size)
    if good.mean() < purity:  # else any patch may be expected to be pure
        kept[kept] = stats.binom.sf(
            good_ones[kept] - 1, size[kept], min(good.mean(), 0.5)
        ) < _CHANCE / len(good)
    return np.asarray(kept[patch_of])
