"""Chains from a function that says what happens in each state."""

import io
import pickle
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, Generic, TypeAlias, TypeVar

from . import _native
from ._keywords import Number, Resources, checked
from ._labels import Labels
from ._messages import Error, InputError, LimitError, refusals, warn
from ._models import Chain, Loaded
from ._sources import ExploredSource

State = TypeVar("State", bound=Hashable)
Successors: TypeAlias = Mapping[State, Number] | Iterable[tuple[State, Number]]


@dataclass(frozen=True)
class End:
    """The walk ends here. States that give the same name belong to one ending."""

    name: str


@dataclass(frozen=True)
class Move(Generic[State]):
    """A move to one of the `successors` that takes so many `turns` and earns `rewards`."""

    successors: Successors[State]
    _: KW_ONLY
    turns: Number = 1
    rewards: Mapping[str, Number] = field(default_factory=dict)


@dataclass(frozen=True)
class Choose(Generic[State]):
    """A player picks one of these named moves. The choice itself takes no turn."""

    options: Mapping[Any, Successors[State] | Move[State]]


def explore(
    start: State,
    step: Callable[[State], Successors[State] | Move[State] | Choose[State] | End],
    *,
    max_states: int = 5_000_000,
    max_memory: int | str | None = None,
) -> Chain:
    """The chain over every state that `step` leads to from `start`.

    States are any hashable values. `step(state)` returns `{next_state: weight}`, pairs of the two
    in which repeated states add up, a `Move`, a `Choose` or an `End`. Chances are in proportion to
    the weights. An exception that `step` raises comes through unchanged.

    >>> from firstpass import solve
    >>> heads = explore(0, lambda run: End("three") if run == 3 else {run + 1: 1, 0: 1})
    >>> solve(heads, exact=True).expected_turns.exact
    Fraction(14, 1)
    """
    search = _Search(start, step, max_states)
    keywords = checked("explore", {"max_memory": max_memory}, Resources)
    with refusals(search.relocate):
        native = _native.explore(search.expand, search.names, keywords)
    warn(search.doubts[:1])
    names = search.labels.names or []
    source = ExploredSource(search.outcomes.getvalue(), names, keywords=keywords)
    chain = Chain.__new__(Chain)
    chain._loaded = Loaded(native, source, search.labels)
    return chain


def _plain(number: Any) -> float | str:
    """A float as it is, and any other number as its text, which is exact."""
    return float(number) if isinstance(number, float) else str(number)


class _Search:
    """Numbers the states for the native module, which leads the search."""

    def __init__(self, start: Any, step: Callable[[Any], Any], max_states: int) -> None:
        self.step = step
        self.max_states = max_states
        self.current = start
        self.states: list[Hashable] = []
        self.numbers: dict[Hashable, int] = {}
        self.outcomes = io.BytesIO()
        self.labels = Labels()
        self.doubts: list[str] = []
        self.number(start)

    def relocate(self, error: Error) -> None:
        if error.place:
            error.place = f"state {self.current!r}"

    def error(self, fault: str) -> InputError:
        return InputError(fault, place=f"state {self.current!r}")

    def number(self, state: Hashable) -> int:
        if not isinstance(state, Hashable):
            raise self.error(f"{state!r} is not hashable; use a tuple or a frozenset")
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            if number >= self.max_states:
                raise LimitError(
                    f"there are more than {self.max_states} states, such as {state!r};"
                    " check that they are finite, or raise max_states="
                )
            self.states.append(state)
        return number

    def expand(self, number: int) -> object:
        self.current = self.states[number]
        outcome = self.numbered(self.step(self.current))
        pickle.dump((number, outcome), self.outcomes)
        return outcome

    def numbered(self, outcome: Any) -> object:
        """The name of an ending, the options of a choice and a move, of which one is given."""
        if isinstance(outcome, End):
            return str(outcome.name), [], None
        if isinstance(outcome, Choose):
            options = dict(outcome.options).items()
            return None, [(str(name), self.move(option)) for name, option in options], None
        return None, [], self.move(outcome)

    def move(self, outcome: Any) -> object:
        move = outcome if isinstance(outcome, Move) else Move(outcome)
        given = move.successors
        if isinstance(given, End | Choose):
            raise self.error(f"{given!r} is no move; move to a state whose step returns it")
        pairs = given.items() if hasattr(given, "items") else given
        if not isinstance(pairs, Iterable) or isinstance(pairs, str):
            raise self.error(f"expected a move such as {{next_state: weight}}, not {given!r}")
        successors = []
        for pair in pairs:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise self.error(f"expected a next state and its weight, not {pair!r}")
            if isinstance(pair[0], End | Choose):
                raise self.error(f"{pair[0]!r} is no state; move to a state whose step returns it")
            successors.append((self.number(pair[0]), pair[1]))
        if not successors:
            raise self.error("the move leads nowhere; for an ending, return End(name)")
        if not self.doubts:
            self.doubt([weight for _, weight in successors])
        weights = [(state, _plain(weight)) for state, weight in successors]
        amounts = [(str(name), _plain(amount)) for name, amount in move.rewards.items()]
        return weights, _plain(move.turns), amounts

    def doubt(self, weights: list[Any]) -> None:
        """Chances that fall short of 1 have as a rule lost a term."""
        if all(isinstance(weight, Real) and weight < 1 for weight in weights):
            total = float(sum(weights))
            if total < 1 - 1e-6:
                self.doubts.append(
                    f"the weights of state {self.current!r} sum to {total:.6g}, not 1; a dict keeps"
                    " only the last of equal keys, but in a list of pairs they add up"
                )

    def names(self, order: list[int]) -> list[str]:
        self.labels = Labels.told_apart([self.states[number] for number in order])
        return self.labels.names or []
