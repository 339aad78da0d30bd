"""Turning an SB3 model into one of ours.

Beside each pickle in its files, SB3 writes the object's attributes as JSON or as text. Only those
are read here, and a live model is described in the same way.
"""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from stable_baselines3.common.save_util import data_to_json

from l2o_agents.misfit import source_of
from l2o_agents.sb3.model import FEATURES
from l2o_agents.sb3.stock import FLAT, POLICIES, Architecture
from l2o_agents.torch_state import module_arrays
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError, choose
from l2o_envs.envs import environment_ids, has_dynamics

#: The attributes of an SB3 model that are read. The last two are the user's, if they are there.
_FIELDS = (
    *("policy_class", "policy_kwargs", "observation_space", "action_space", "use_sde"),
    *("num_timesteps", "environment", "arguments"),
)
#: These ``policy_kwargs`` play no part in an action on arrays that are no images.
_IDLE = ("optimizer_class", "optimizer_kwargs", "ortho_init", "log_std_init", "normalize_images")
_STOCK_EXTRACTOR = r"<class 'stable_baselines3\.common\.torch_layers\.(Combined|Flatten)Extractor'>"
_ACTIVATION = re.compile(r"<class 'torch\.nn\.modules\.activation\.(\w+)'>")
_PART = re.compile(r"'(\w{1,99})': (?:MultiBinary\(\(?|Box\([^()]*\()([\d, ]*)\)")


class Converted(NamedTuple):
    """All that makes a model of ours."""

    kind: str
    settings: dict[str, Any]
    weights: dict[str, Array]
    steps: int


def needs_code(what: str) -> InputError:
    """The error for a model that data alone cannot describe."""
    return InputError(
        f"{what} cannot be rebuilt without running code; make or load the model in a file of "
        "your own, and pass --agent file.py:model"
    )


def from_live(model: Any) -> Converted:
    """Convert an algorithm such as ``PPO``, with the statistics of its ``VecNormalize``."""
    fields = {name: getattr(model, name) for name in _FIELDS if hasattr(model, name)}
    with suppress(AttributeError):  # it has no environment, or that has no id
        if (played := model.get_env().get_attr("spec", 0)[0].id) in environment_ids():
            fields.setdefault("environment", played)
    converted = convert(json.loads(data_to_json(fields)), module_arrays(model.policy))
    if not ((wrapper := model.get_vec_normalize_env()) and wrapper.norm_obs):
        return converted
    if converted.kind != "sb3":
        raise needs_code("a SetPolicy under VecNormalize")
    moments = wrapper.obs_rms if isinstance(wrapper.obs_rms, dict) else {FLAT: wrapper.obs_rms}
    for key, moment in moments.items():
        converted.weights[f"mean/{key}"] = moment.mean
        converted.weights[f"deviation/{key}"] = np.sqrt(moment.var + wrapper.epsilon)
    converted.settings["normalization"] = {"keys": list(moments), "clip": wrapper.clip_obs}
    return converted


def convert(data: Mapping[str, Any], weights: dict[str, Array]) -> Converted:
    """Convert the readable part of SB3's ``data``, and a policy's state."""
    options = {
        name: value
        for name, value in data["policy_kwargs"].items()
        if not name.startswith(":") and name not in _IDLE
    }
    shapes, actions = _shapes(data["observation_space"]), _actions(data["action_space"])
    environment = str(data.get("environment") or source_of(shapes) or "").removeprefix("l2o_envs:")
    if not environment:
        raise InputError(
            "its observations are not those of any of our environments; if it plays a plug-in's, "
            "or ours through a wrapper, say which with --set environment=l2o/NAME, or before "
            "saving with model.environment = 'l2o/NAME'"
        )
    choose("environment", environment, dict.fromkeys(environment_ids()))
    steps = int(data["num_timesteps"])
    module = data["policy_class"]["__module__"]
    if module == "l2o_agents.sb3.policy":
        return Converted("set-policy", *_set_policy(environment, options, shapes, weights), steps)
    policies = {policy.__module__: name for name, policy in POLICIES.items()}
    if module not in policies:
        raise needs_code(f"a policy of {module}")
    settings = {
        "environment": environment,
        "arguments": _arguments(environment, shapes, actions) | data.get("arguments", {}),
        "policy": policies[module],
        "architecture": _architecture(options | ({"use_sde": True} if data["use_sde"] else {})),
        "observations": shapes,
        "actions": actions,
    }
    return Converted("sb3", settings, weights, steps)


def _set_policy(
    environment: str,
    options: dict[str, Any],
    shapes: Mapping[str, Any],
    weights: Mapping[str, Array],
) -> tuple[dict[str, Any], dict[str, Array]]:
    ours = getattr(FEATURES.get(environment), "__name__", None)
    features = re.fullmatch(r"(\w+)\(shortlist=(\d+)\)", options["features"])
    if not features or features[1] != ours or "tour" in shapes:
        raise needs_code("a SetPolicy with features of your own, or in another mode,")
    sizes: dict[str, int] = {name: options[name] for name in ("width", "layers") if name in options}
    network = {name.removeprefix("network."): array for name, array in weights.items()}
    return {"environment": environment, "shortlist": int(features[2]), **sizes}, network


def _architecture(options: dict[str, Any]) -> dict[str, Any]:
    extractor = options.pop("features_extractor_class", None)
    if extractor and not re.fullmatch(_STOCK_EXTRACTOR, extractor):
        raise needs_code(f"the features extractor {extractor}")
    options.pop("features_extractor_kwargs", None)  # the stock ones' are for images
    if activation := options.get("activation_fn"):
        if not (stock := _ACTIVATION.fullmatch(activation)):
            raise needs_code(f"the activation {activation}")
        options["activation_fn"] = stock[1]
    if unknown := options.keys() - Architecture.model_fields.keys():
        raise needs_code(f"a policy with {min(unknown)}")
    return options


def _shapes(space: Mapping[str, Any]) -> dict[str, list[int]]:
    """Each array's shape, in the order in which the policy joins them."""
    if _type(space) == "Box":
        return {FLAT: space["_shape"]}
    parts = _PART.findall(text := space.get("spaces", ""))
    if _type(space) != "Dict" or len(parts) != text.count("': "):
        raise needs_code("an observation that is not made of boxes and masks")
    return {key: list(map(int, shape.replace(",", " ").split())) for key, shape in parts}


def _actions(space: Mapping[str, Any]) -> dict[str, Any]:
    if (kind := _type(space)) == "Box":
        low, high = (set(_numbers(space[bound])) for bound in ("low", "high"))
        if len(low) == len(high) == 1:
            bounds = {"low": low.pop(), "high": high.pop(), "dtype": space["dtype"]}
            return {"type": kind, "sizes": space["_shape"], **bounds}
    elif kind in ("Discrete", "MultiDiscrete") and not any(_numbers(space["start"])):
        sizes = _numbers(space["n" if kind == "Discrete" else "nvec"])
        return {"type": kind, "sizes": list(map(int, sizes))}
    raise needs_code(f"this {kind} of actions")


def _arguments(
    environment: str, shapes: Mapping[str, list[int]], actions: Mapping[str, Any]
) -> dict[str, Any]:
    """What makes the environment give such observations, as far as they tell."""
    if environment == "l2o/BnBBranching-v0":
        views = {"graph": "edges", "features": "features"}
        return {"observation": [view for view, key in views.items() if key in shapes]}
    if not has_dynamics(environment) or (choices := max(actions["sizes"])) > 10_000:
        return {}
    entries = sum(map(math.prod, shapes.values()))
    modes: list[dict[str, Any]] = [{}, {"mode": "insert"}]
    for n in choices, choices - 1:  # one action may be no item
        for mode in modes:
            with suppress(TypeError, InputError), gymnasium.make(environment, n=n, **mode) as env:
                if gymnasium.spaces.flatdim(env.observation_space) == entries:
                    return {"n": n, **mode}
    return {}


def _type(described: Mapping[str, Any]) -> str:
    """``Box`` for ``<class 'gymnasium.spaces.box.Box'>``."""
    return str(described[":type:"]).rpartition(".")[2].removesuffix("'>")


def _numbers(printed: object) -> list[float]:
    """Those of a number or an array as NumPy prints it, which leaves some out of a long one."""
    return [float(word) for word in re.findall(r"[^\s\[\],]+", str(printed)) if word != "..."]
