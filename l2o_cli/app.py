"""The table of commands, and how a failure leaves the program."""

import sys

import typer

from l2o_cli import (
    bench,
    board,
    harden,
    listing,
    profile,
    select,
    solve,
    space,
    train,
    tune,
    verify,
    zoo,
)
from l2o_cli.output import printable
lazy from l2o_envs.core.errors import InputError, MissingExtraError

app = typer.Typer(
    help="Learning to optimize: solve instances, train agents, and score them on benchmarks.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(listing.listing)
app.command()(solve.solve)
app.command()(train.train)
app.command()(bench.bench)
app.command()(verify.verify)
app.command()(board.board)
app.command()(tune.tune)
app.command()(profile.profile)
app.command()(harden.harden)
app.command()(space.space)
app.add_typer(select.app, name="select")
app.add_typer(zoo.app, name="zoo")


def main() -> None:
    """The ``l2o`` command."""
    run(app)


def run(commands: typer.Typer) -> None:
    """Run a command. Bad input ends in one line and exit code 2."""
    try:
        commands()
    except Exception as error:
        if not isinstance(error, InputError | MissingExtraError | OSError):
            raise
        lines = str(error).splitlines() if getattr(error, "several_lines", False) else [str(error)]
        print("error:", "\n".join(map(printable, lines)), file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, InputError) else 2)
