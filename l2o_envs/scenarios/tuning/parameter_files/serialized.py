"""ConfigSpace's own JSON and YAML, of present and earlier releases."""

from typing import Any

import yaml

from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.files import parse_json, unique_keys
from l2o_envs.scenarios.files.yaml_text import SafeLoader, load_yaml
from l2o_envs.scenarios.tuning.parameter_files.values import number

_KEYS = dict.fromkeys(
    ["hyperparameters", "conditions", "forbiddens", "name"]
    + ["format_version", "json_format_version", "python_module_version"]
)
_RENAMED = {"default": "default_value", "probabilities": "weights"}
_NUMBERS = {"lower", "upper", "default_value", "mu", "sigma", "alpha", "beta"}


class _Loader(SafeLoader):  # type: ignore[misc]
    """Plain data only, and no key twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        unique_keys((str(key.value), None) for key, _ in node.value)
        return super().construct_mapping(node, deep)


def _listed(loader: _Loader, node: Any) -> Any:
    """A tuple, as which YAML's full dumper writes a space's lists of values."""
    return loader.construct_sequence(node)


_Loader.add_constructor("tag:yaml.org,2002:python/tuple", _listed)


def read_json(text: str) -> dict[str, Any]:
    """A serialised space from JSON."""
    return _checked(parse_json(text))


def read_yaml(text: str) -> dict[str, Any]:
    """A serialised space from YAML."""
    return _checked(load_yaml(text, _Loader))


def _checked(document: Any) -> dict[str, Any]:
    """ConfigSpace passes over a key that it does not know, and with it a part of the space."""
    if not (isinstance(document, dict) and isinstance(document.get("hyperparameters"), list)):
        raise InputError("expected a ConfigSpace file, with a list called 'hyperparameters'")
    for key in document:
        choose("key", key, _KEYS)
    return document | {"hyperparameters": list(map(_parameter, document["hyperparameters"]))}


def _parameter(item: Any) -> dict[str, Any]:
    if not (isinstance(item, dict) and all(isinstance(item.get(k), str) for k in ("name", "type"))):
        raise InputError(f"a parameter needs a name and a type, but one is {item!r:.80}")
    if item.get("q") is not None:
        raise InputError(f"{item['name']} has a step 'q'; list its values instead")
    given = {
        _RENAMED.get(key, str(key)): value
        for key, value in item.items()
        if value is not None or key == "value"
    }
    if not isinstance(given.get("log", False), bool):
        raise InputError(f"'log' of {item['name']} must be true or false")
    if not all(isinstance(given.get(key, []), list) for key in ("choices", "sequence")):
        raise InputError(f"the values of {item['name']} must be a list")
    if "lower" in given:  # to YAML, 1e-5 is a word
        given |= {key: number(given[key]) for key in _NUMBERS & given.keys()}
    return given
