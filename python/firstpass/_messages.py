"""The library's errors and warnings, as Python's."""

import inspect
import json
import re
import shlex
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ._native import Refusal


class InputError(ValueError):
    """The model or a keyword is wrong, or the question does not apply to it."""


class LimitError(RuntimeError):
    """The work is past a limit of size, memory or time, or the answer could not be proven."""


class InputWarning(UserWarning):
    """The input was adjusted in a way that leaves the answer right. The message says how."""


_RENAMED = {"from": "start", "target": "targets"}
_SWITCHES = "normalize|weights|transpose|rates|exact|check|by-state|each-effect|each-state"
_VALUED = (
    "from|target|rest|reward|within|turns|every|tolerance|max-memory|columns|ignore|set|vary"
    "|minimize|maximize|discount|mod|players|method|layout|format|of|to|output|keep|match|step|sheet"
)
_WORDS = (
    "auto|direct|transfer|iterative|exact|dp|edges|named[a-z-]*|bare|paths|log|turns|lost|event"
)
_FLAG = re.compile(
    r'"(?:[^"\\]|\\.)*"'  # The user's own words are passed over.
    rf"|(?<![\w/-])--(?:(?P<switch>{_SWITCHES})|(?P<name>{_VALUED}))(?![\w-])"
    rf'(?: (?P<word>{_WORDS})\b| (?="))?'
)


def reworded(message: str) -> str:
    """The message with keywords where it has the command's flags."""

    def keyword(flag: re.Match[str]) -> str:
        if flag["switch"]:
            return flag["switch"].replace("-", "_") + "=True"
        if not flag["name"]:
            return flag[0]
        name = _RENAMED.get(flag["name"], flag["name"]).replace("-", "_")
        return f'{name}="{flag["word"]}"' if flag["word"] else f"{name}="

    cause, *readings = message.split("\n  --")
    cause = _FLAG.sub(keyword, cause).replace("--json lists", "the attributes list")
    cause = cause.replace("give the flags", "give the keywords")
    return "\n  ".join([cause, *(_offer(f"--{reading}") for reading in readings)])


def _offer(line: str) -> str:
    """A line of flags for a shell and their meaning, with keywords that can be pasted into a call."""
    flags, _, meaning = line.rpartition("  # ")
    keywords: dict[str, list[str]] = {}
    for word in shlex.split(flags):
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            values = keywords.setdefault(_RENAMED.get(name, name), [])
            values += [value] if has_value else []
        else:
            values.append(word)

    def written(values: list[str]) -> str:
        value = values[0] if len(values) == 1 else values
        return json.dumps(value, ensure_ascii=False) if values else "True"

    return f"{', '.join(f'{name}={written(all)}' for name, all in keywords.items())}  # {meaning}"


@contextmanager
def refusals(placed: Callable[[str], str] = str) -> Iterator[None]:
    """Raise the library's errors as `InputError` or `LimitError`, worded by `placed`."""
    try:
        yield
    except Refusal as refusal:
        is_input, message = refusal.args
        raise (InputError if is_input else LimitError)(placed(reworded(message))) from None


def warn(messages: Iterable[str], category: type[Warning] = InputWarning) -> None:
    """Issue each message as a warning at the line that called this package."""
    for message in messages:
        level, frame = 1, inspect.currentframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(reworded(message), category, stacklevel=level)
