"""Between our programs and PySCIPOpt's models."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from threading import Event
from typing import Any

import numpy as np
from pyscipopt import SCIP_STAGE, Model
from pyscipopt.scip import Expr, ExprCons, Term
from scipy.sparse import csr_array

from l2o_envs.core.errors import InputError
from l2o_envs.problems.mip.instance import INFINITY, MIPInstance


class AbandonedError(Exception):
    """A model was no longer wanted before it was built."""


def to_model(instance: MIPInstance, stop: Event | None = None) -> tuple[Model, list[Any]]:
    """A silent model, and its variables in the instance's order. ``stop`` abandons a large one."""
    model = Model(instance.name or "program")
    model.hideOutput()
    lower, upper, low, high = (
        np.clip(limits, -INFINITY, INFINITY).tolist()
        for limits in (instance.lower, instance.upper, instance.row_low, instance.row_high)
    )
    kinds = np.where(instance.binary, "B", np.where(instance.integer, "I", "C")).tolist()
    columns = instance.variable_names, kinds, lower, upper, instance.costs.tolist()
    variables = list(_until(stop, map(model.addVar, *columns, strict=True)))
    terms, rows = list(map(Term, variables)), instance.matrix
    for row, (start, end) in _until(stop, enumerate(pairwise(rows.indptr.tolist()))):
        own = map(terms.__getitem__, rows.indices[start:end].tolist())
        entries = dict(zip(own, rows.data[start:end].tolist(), strict=True))
        model.addCons(ExprCons(Expr(entries), low[row], high[row]), instance.row_names[row])
    model.addObjoffset(instance.offset)
    if instance.maximize:
        model.setMaximize()
    return model, variables


def _until[T](stop: Event | None, items: Iterable[T]) -> Iterator[T]:
    for count, item in enumerate(items, 1):
        if count % 1000 == 0 and stop and stop.is_set():
            raise AbandonedError
        yield item


def from_model(model: Model, name: str = "") -> MIPInstance:
    """The program that a model was given, with its variables in the order of their making.

    The model may be in any stage: presolving and solving leave the original program as it is.
    """
    if not isinstance(model, Model):
        raise InputError(
            f"a program is a MIPInstance, a PySCIPOpt Model or a path, not a {type(model).__name__}"
        )
    check_model(model)
    variables = sorted(model.getVars(transformed=False), key=lambda x: x.getIndex())
    if not variables:
        raise InputError("there is no variable")
    columns = {variable.ptr(): column for column, variable in enumerate(variables)}
    constraints, starts, places, values = model.getConss(transformed=False), [0], [], []
    for constraint in constraints:
        if (kind := constraint.getConshdlrName()) not in ("linear", "knapsack"):
            raise InputError(f"{constraint.name} is a constraint of type {kind}, and not linear")
        if terms := model.getConsVars(constraint):
            places += [columns[variable.ptr()] for variable in terms]
            values += model.getConsVals(constraint)
        starts.append(len(places))
    return MIPInstance(
        [variable.getObj() for variable in variables],
        csr_array((values, places, starts), (len(constraints), len(variables))),
        list(map(model.getLhs, constraints)),
        list(map(model.getRhs, constraints)),
        lower=[variable.getLbOriginal() for variable in variables],
        upper=[variable.getUbOriginal() for variable in variables],
        integer=[variable.vtype() in ("BINARY", "INTEGER") for variable in variables],
        maximize=model.getObjectiveSense() == "maximize",
        offset=model.getObjoffset(original=True),
        variable_names=[variable.name for variable in variables],
        row_names=[constraint.name for constraint in constraints],
        name=name or model.getProbName(),
    )


class BorrowedModel:
    """Stands for a model that its owner may free. A call then raises, where SCIP would crash."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        check_model(model := object.__getattribute__(self, "_model"))
        return getattr(model, name)


def check_model(model: Model) -> None:
    """Refuse a model that has been freed, or holds no problem."""
    try:
        model.to_ptr(give_ownership=False)  # any other call would crash on a freed model
    except ValueError:
        raise InputError("the model has been freed") from None
    if model.getStage() == SCIP_STAGE.INIT:
        raise InputError("the model has no problem")
