"""Features of a TSP instance, in groups that each have a price in ticks.

They follow Mersmann et al. (2013), Hutter et al. (2014) and Pihera and Musliu (2014), but take
O(n log n) time, and do not change when the cities are moved or scaled together. A feature that
an instance does not define, such as the skew of equal lengths, is NaN.
"""

from l2o_envs.scenarios.feature_set import FeatureSet
from l2o_envs.scenarios.tsp.features.groups import FUNCTIONS
from l2o_envs.scenarios.tsp.features.survey import Survey

FEATURES = FeatureSet(Survey, FUNCTIONS)
GROUPS, measure, tsp_features = FEATURES.groups, FEATURES.measure, FEATURES.describe
