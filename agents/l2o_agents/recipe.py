"""A recipe says which model to train, how, and for how long."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field

from l2o_agents.models import Model, build_model, model_class
from l2o_agents.trainers import Trainer, build_trainer, trainer_class
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_toml
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.problem import PathLike
from l2o_envs.core.settings import Settings, plain_errors

RECIPES = {path.stem: path for path in sorted(Path(__file__).parent.glob("recipes/*.toml"))}
RECIPE_PLUGINS = Plugins("l2o.recipes", "recipe", RECIPES, Path)


class ModelTable(Settings):
    """``class`` names the model. The other keys are its settings."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)
    kind: str = Field(alias="class")


class TrainerTable(Settings):
    """``method`` names the trainer. The other keys are its settings."""

    model_config = ConfigDict(extra="allow")
    method: str


class Recipe(Settings):
    """The content of a recipe's TOML file. Without a ``model``, it needs one to start from."""

    summary: str = ""
    minutes: float = Field(gt=0)
    model: ModelTable | None = None
    trainer: TrainerTable

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """A copy with other values for keys such as ``minutes`` and ``trainer.sizes``.

        A new class, search or method sheds the recipe's keys that only the old one had.
        """
        content, tables = self.model_dump(), defaultdict[str, dict[str, Any]](dict)
        for key, value in settings.items():
            table, _, name = key.rpartition(".")
            if table and not isinstance(content.get(table), dict):
                raise InputError(f"{key}: the recipe has no [{table}]")
            tables[table][name] = value
        if changes := tables["model"]:
            kind = model_class(str(changes.get("class", content["model"]["class"])))
            kept = _kept(content["model"], changes, "class", kind.settings_type)
            content["model"] = kind.changed_settings(kept, changes)
        if changes := tables["trainer"]:
            method = trainer_class(str(changes.get("method", content["trainer"]["method"])))
            content["trainer"] = _kept(content["trainer"], changes, "method", method.settings_type)
            content["trainer"] |= changes
        content |= tables[""]
        with plain_errors():
            return self.model_validate(content)

    def starting_from(self, kind: str, settings: Mapping[str, Any]) -> Self:
        """A copy that, if it has no ``model`` of its own, has that class and those settings."""
        return self if self.model else self.changed({"model": {"class": kind, **settings}})

    def new_model(self, seed: int = 0, device: str = "cpu") -> Model:
        """The untrained model."""
        if self.model is None:
            raise InputError(
                "the recipe has no [model], so it needs a model to start from (--start-from)"
            )
        return build_model(self.model.kind, self.model.model_extra or {}, seed, device)

    def new_trainer(self, model: Model, seed: int = 0) -> Trainer:
        """A trainer that has not started."""
        try:
            return build_trainer(self.trainer.method, model, self.trainer.model_extra or {}, seed)
        except (MemoryError, OverflowError) as error:
            raise InputError(f"a size in the recipe's [trainer] is too large: {error}") from None


def _kept(
    table: dict[str, Any], changes: Mapping[str, Any], head: str, settings_type: type[Settings]
) -> dict[str, Any]:
    """A table; if its ``head`` changes, only the keys that the new settings have."""
    if changes.get(head, table[head]) == table[head]:
        return table
    return {key: value for key, value in table.items() if key in settings_type.model_fields}


def read_recipe(source: PathLike) -> Recipe:
    """Read a TOML file, or a recipe of ours or of a plug-in by its name."""
    path, name = Path(source), str(source)
    if path.suffix.lower() != ".toml":
        plugged = name in RECIPE_PLUGINS
        path = RECIPE_PLUGINS[name] if plugged else RECIPE_PLUGINS.choose(name, RECIPES)
    with blame(source), plain_errors():
        return Recipe.model_validate(read_toml(path))
