"""Many variants of one model."""

from collections.abc import Iterable, Mapping
from typing import Literal, Unpack, overload

from . import _native
from ._answers import Effects, Sweep
from ._keywords import Accuracy, Form, Planning, Reading, Resources, Solving, checked, documented
from ._messages import InputError, refusals, warn
from ._models import Board, Model, path_of
from ._questions import ask
from ._tables import Removals


@overload
def sweep(
    model: Model,
    vary: Mapping[str, Iterable[object]],
    *,
    within: int | None = None,
    players: int | None = None,
    **keywords: Unpack[Solving],
) -> Sweep: ...
@overload
def sweep(
    model: Model,
    *,
    each_effect: Literal[True],
    within: int | None = None,
    players: int | None = None,
    **keywords: Unpack[Solving],
) -> Effects: ...
@overload
def sweep(model: Model, *, each_state: Literal[True], **keywords: Unpack[Solving]) -> Removals: ...
@documented(Reading, Form, Accuracy, Planning, Resources)
def sweep(
    model: Model,
    vary: Mapping[str, Iterable[object]] | None = None,
    *,
    each_effect: bool = False,
    each_state: bool = False,
    within: int | None = None,
    players: int | None = None,
    **keywords: Unpack[Solving],
) -> Sweep | Effects | Removals:
    """Solve many variants.

    `vary={"die": ["d4", "d6"], "goal": range(40, 101)}` tries each combination on a board, and
    `each_effect` removes each of its jumps and effects. A variant that fails has an `error`, and
    gives a warning. `each_state` gives the chance of each ending if the walks that enter a state
    are lost, and also takes chains.
    """
    if [bool(vary), bool(each_effect), bool(each_state)].count(True) != 1:
        raise InputError("give one of vary=, each_effect=True and each_state=True")
    if each_state:
        if within is not None or players is not None:
            raise InputError("each_state=True takes neither within= nor players=")
        return ask("each_state", Removals, model, keywords)

    path = path_of(model)
    if not (path or isinstance(model, Board)):
        raise InputError("only the rules of a board can be varied; a chain takes each_state=True")
    given = checked("sweep", keywords, Solving, vary=vary or None, within=within, players=players)
    aims = {name: given.pop(name) for name in ("minimize", "maximize") if name in given}
    given["set"] = given.get("set", []) + [(name, f'"{aim}"') for name, aim in aims.items()]
    for name in given.keys() - Accuracy.__optional_keys__ - {"set", "vary", "within", "players"}:
        raise InputError("applies only with each_state=True; a board takes set=", option=name)
    with refusals():
        answer = _native.sweep(path, model.text if isinstance(model, Board) else "", given)
    result: Sweep | Effects = (Sweep if vary else Effects)._from_native(answer)
    if errors := [variant.error for variant in result.variants if variant.error]:
        warn([f"{len(errors)} of {len(result.variants)} variants failed; the first: {errors[0]}"])
    return result
