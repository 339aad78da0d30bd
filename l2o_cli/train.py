"""``l2o train``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from l2o_cli import options
from l2o_cli.output import print_json, progress
lazy import l2o_zoo


def train(
    recipe: Annotated[str, Argument(help="A name from 'l2o list recipes', or a TOML file.")],
    minutes: Annotated[float | None, Option(help="Wall time, earlier sittings included.")] = None,
    out: Annotated[Path | None, Option(help="The model folder.  [default: runs/RECIPE]")] = None,
    device: Annotated[str, Option(help="cpu, cuda, or auto for CUDA if there is one.")] = "auto",
    start_from: Annotated[
        str | None, Option(help="A model's name, folder or address, to start with its weights.")
    ] = None,
    instances: Annotated[
        Path | None,
        Option(help="A folder or a file of instances to train a routing or graph model on."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="TABLE.KEY=VALUE", help="Change the recipe. May be repeated."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a model for a fixed time. Run it again to resume."""
    own = {"trainer.instances": str(instances)} if instances else {}
    changes = options.parse_settings(settings) | own
    folder = out or Path("runs", Path(recipe).stem)
    with progress(recipe) as show:

        def watch(share: float, metrics: Mapping[str, float]) -> None:
            show(share, ", ".join(f"{name} {value:.4g}" for name, value in metrics.items()))

        card = l2o_zoo.train(
            recipe,
            folder,
            minutes,
            changes=changes,
            seed=seed,
            device=device,
            start_from=start_from,
            watch=watch,
        )
    cost = card.training
    assert cost is not None
    if as_json:
        print_json({"model": str(folder), **cost.model_dump()})
    else:
        spent = f"{cost.seconds:.1f} s" if cost.seconds < 60 else f"{cost.seconds / 60:.1f} minutes"
        print(f"{folder}: {cost.updates:,} updates in {spent}")
