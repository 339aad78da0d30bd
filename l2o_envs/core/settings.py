"""The base of every validated group of settings and of every stored format."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import check_text


class Settings(BaseModel):
    """Immutable, typed values. An unknown name is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Read the content of a file, as any editor may have saved it."""
        check_text(content)
        with plain_errors():
            return cls.model_validate_json(content.removeprefix(BOM_UTF8))


class StoredFormat(Settings):
    """A file's content. The default of ``format`` is the version that this release writes."""

    format: int = 1

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != (known := cls.model_fields["format"].default):
            raise ValueError(f"this release reads version {known}, not {version}; upgrade l2o-envs")
        return version


@contextmanager
def plain_errors() -> Iterator[None]:
    """Reduce pydantic's report to one line on the first fault."""
    try:
        yield
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["loc"] != ("format",))
        unknown = fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "unknown setting" if unknown else fault["msg"].removeprefix("Value error, ")
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"{where}: {cause}" if where else cause) from None
