"""YAML of bounded depth and size. A few aliases can stand for billions of values."""

from typing import Any

import yaml

from l2o_envs.core.errors import InputError

MAX_DEPTH, MAX_VALUES = 100, 1_000_000
#: PyYAML may have been built without its fast loaders.
BaseLoader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_yaml(text: str, loader: Any) -> Any:
    """Build a document, or say which line is in the way."""
    try:
        _check_extent(text)
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
            raise InputError(f"line {mark.line + 1}: this is not YAML: {error.problem}") from None
        raise InputError(" ".join(str(error).split())) from None


def _check_extent(text: str) -> None:
    """Count the values, and each alias as all that it stands for."""
    count, sizes, unclosed = 0, dict[object, int](), list[tuple[object, int]]()
    for event in yaml.parse(text, BaseLoader):
        match event:
            case yaml.CollectionStartEvent():
                unclosed.append((event.anchor, count))
                sizes[event.anchor] = MAX_VALUES  # if it holds itself
            case yaml.CollectionEndEvent():
                anchor, before = unclosed.pop()
                sizes[anchor] = count - before
            case yaml.AliasEvent():
                count += sizes.get(event.anchor, 0)
        count += isinstance(event, yaml.NodeEvent)
        if len(unclosed) > MAX_DEPTH or count > MAX_VALUES:
            limit = f"{MAX_VALUES:,} values" if count > MAX_VALUES else f"{MAX_DEPTH} levels"
            raise InputError(f"the YAML has more than the limit of {limit}")
