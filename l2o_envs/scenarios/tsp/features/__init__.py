"""Features of a TSP instance, in groups that each have a price in ticks.

They follow Mersmann et al. (2013), Hutter et al. (2014) and Pihera and Musliu (2014), but take
O(n log n) time, and do not change when the cities are moved or scaled together. A feature that
an instance does not define, such as the skew of equal lengths, is NaN.
"""

from l2o_envs.scenarios.tsp.features.groups import GROUPS
from l2o_envs.scenarios.tsp.features.measuring import measure, tsp_features

__all__ = ["GROUPS", "measure", "tsp_features"]
