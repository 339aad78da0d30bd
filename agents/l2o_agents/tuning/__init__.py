"""Configurators that are trained. Only the network and its trainer need torch."""

from l2o_agents.tuning.adapter import ConfigurationOnlyPolicy

__all__ = ["ConfigurationOnlyPolicy"]
