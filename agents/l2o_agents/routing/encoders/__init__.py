"""The second choice: what turns a graph into a vector for each city."""

from abc import abstractmethod
from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple, Self

from pydantic import Field, model_validator
from torch import Tensor, nn

from l2o_agents.models import ENCODER_PLUGINS, ENCODERS
from l2o_agents.routing.graph import Graph, GraphSettings
from l2o_envs.core.errors import InputError


class EncoderSettings(GraphSettings):
    """The graph, and the encoder with its size."""

    encoder: str = "transformer"
    layers: int = Field(6, ge=1, le=32)
    width: int = Field(64, ge=4, le=1024)
    heads: int = Field(4, ge=1, le=32)

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.width % self.heads:
            raise ValueError("the width must be a multiple of the number of heads")
        return self


class Embedding(NamedTuple):
    """A vector for each city and, from an encoder that has them, for each of the graph's edges."""

    cities: Tensor  # (batch, n, width)
    edges: Tensor | None = None  # (batch, n, k, width)


class Encoder(nn.Module):
    """Lets the cities of a graph learn of each other. Any encoder serves any decoder."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, cities: Tensor, graph: Graph) -> Embedding:
        """Refine a vector of the settings' width for each city."""


def register_encoder[EncoderT: Encoder](name: str) -> Callable[[type[EncoderT]], type[EncoderT]]:
    """A class decorator, after which settings, recipes and stored models can name an encoder."""
    if not isinstance(name, str):
        raise InputError('give the encoder a name, as in @register_encoder("mine")')
    if isinstance(ENCODERS.get(name), str):
        raise InputError(f"the encoder {name!r} comes with the package; choose another name")

    def register(encoder: type[EncoderT]) -> type[EncoderT]:
        ENCODERS[name] = encoder
        return encoder

    return register


class Backbone(nn.Module):
    """What every decoder stands on: the cities' features, embedded, encoded and normalised."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        name = settings.encoder
        encoder = ENCODER_PLUGINS[name] if name in ENCODER_PLUGINS else ENCODERS.get(name)
        if encoder is None:
            raise InputError(
                f"the encoder {name!r} is not registered; first import the module "
                f"that has its @register_encoder, or choose from {', '.join(ENCODERS)}"
            )
        self.embed = nn.Linear(settings.features, settings.width)
        self.encoder = (resolve_name(encoder) if isinstance(encoder, str) else encoder)(settings)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, graph: Graph, more: Tensor | float = 0.0) -> Embedding:
        """``more`` is added to the cities' first vectors: their places in a tour, say."""
        encoded = self.encoder(self.embed(graph.features) + more, graph)
        if not isinstance(encoded, Embedding):
            raise InputError("an encoder's forward must return Embedding(cities)")
        return encoded._replace(cities=self.norm(encoded.cities))
