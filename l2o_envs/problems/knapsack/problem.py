"""The knapsack problem's parts, gathered for the shared machinery."""

from pathlib import Path

from l2o_envs.core.errors import blame
from l2o_envs.core.problem import Format, PathLike, Problem, visible_files
from l2o_envs.core.several import Several, split_place
from l2o_envs.problems.knapsack import files, solution_files, spreadsheet
from l2o_envs.problems.knapsack.amounts import from_object
from l2o_envs.problems.knapsack.drawing import draw_packing
from l2o_envs.problems.knapsack.generators import DISTRIBUTIONS
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, KnapsackInstance, packed_profit


class KnapsackProblem(Problem[KnapsackInstance]):
    """A problem whose published instances may be one to a folder, and in files of any name."""

    def format_of(self, path: Path) -> str | None:
        return super().format_of(path / files.JOOKEN_FILE if path.is_dir() else path)

    def read(self, path: PathLike, format: str | None = None) -> KnapsackInstance:
        with blame(path):
            file = split_place(Path(path))[0]
            format = format or self.format_of(Path(path)) or files.layout_of(file)
        return super().read(path, format)

    def files_in(self, folder: Path) -> list[Path]:
        inner = sorted(file.parent for file in folder.glob(f"[!.]*/{files.JOOKEN_FILE}"))
        own = [] if inner and not visible_files(folder) else super().files_in(folder)
        return own + inner


KNAPSACK = KnapsackProblem(
    name="knapsack",
    instance_type=KnapsackInstance,
    maximize=True,
    objective=packed_profit,
    from_object=from_object,
    formats={
        "plain": Format((".kp",), files.read_plain, files.PLAIN_NAMES),
        "jooken": Format((), files.read_jooken, opening=files.JOOKEN_OPENING, shared=(".in",)),
        "pisinger": Format(
            (),
            Several(files.read_pisinger),
            opening=files.PISINGER_OPENING,
            shared=("", ".txt", ".csv"),
        ),
        "items": Format(
            (), spreadsheet.read_csv, opening=spreadsheet.OPENING, shared=(".csv", ".tsv")
        ),
    },
    suffix=".kp",
    write=files.write_plain,
    read_solution=solution_files.read_solution,
    write_solution=solution_files.write_solution,
    distributions=DISTRIBUTIONS,
    sizes=(1, MAX_ITEMS),
    draw=draw_packing,
    solution_lines=solution_files.item_lines,
)
