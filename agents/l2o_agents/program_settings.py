"""Which mixed-integer programs a trainer learns from."""

from l2o_envs.core.settings import Settings


class ProgramSettings(Settings):
    """As the environments take them. ``instances`` is a file or a folder."""

    n: int | None = None
    distribution: str | None = None
    instances: str | None = None
