"""Pretrained models, and the folders in which any model is trained and stored."""

from l2o_zoo.fitting import fit
from l2o_zoo.store import ModelCard, describe, load, names, save
from l2o_zoo.training import train

__all__ = ["ModelCard", "describe", "fit", "load", "names", "save", "train"]
