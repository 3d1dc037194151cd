"""The results as Markdown."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from .plan import FAER, PEERS, Group, Peer, Row
from .timing import Timing

TITLES: dict[Group, str] = {
    "files": "File to answer",
    "shapes": "Shapes",
    "families": "Basic families",
    "variants": "Shuffled, with a reward, and with a second ending",
    "others": "Other tasks",
}
TIMED = ("ok", "stopped")


@dataclass(frozen=True)
class Comparison:
    row: Row
    ours: Timing
    peers: dict[Peer, Timing]
    methods: dict[str, Timing] = field(default_factory=dict)
    """Our time by methods other than `auto`."""

    def rival(self) -> tuple[Peer, Timing] | None:
        """The fastest rival that is right, or else the one that was stopped first."""
        rivals = [
            (peer, timing)
            for peer, timing in self.peers.items()
            if peer.is_rival and timing.status in TIMED
        ]
        return min(rivals, key=lambda r: (r[1].status != "ok", r[1].seconds), default=None)

    def is_in_doubt(self) -> bool:
        """Whether firstpass has no answer, or one that peers dispute and none confirms."""
        statuses = {timing.status for timing in self.peers.values()}
        return self.ours.status != "ok" or ("wrong" in statuses and "ok" not in statuses)


def seconds(timing: Timing) -> str:
    match timing.status:
        case "ok":
            return f"{timing.seconds:.3g}"
        case "stopped":
            return f"> {timing.seconds:.3g}"
        case _:
            return timing.status


def ratio(*pairs: tuple[Timing, Timing]) -> str:
    """The geometric mean of the first time of each pair over the second, or a bound on it."""
    over, under = ({pair[side].status for pair in pairs} for side in (0, 1))
    if not over | under <= set(TIMED) or "stopped" in over & under:
        return ""
    mean = statistics.geometric_mean(first.seconds / second.seconds for first, second in pairs)
    return f"{'> ' * ('stopped' in over)}{'< ' * ('stopped' in under)}{mean:.2f}x"


def describe(timing: Timing) -> str:
    match timing.status:
        case "ok":
            return f"{timing.seconds:.3g} ({timing.error:.0e})" if timing.error else seconds(timing)
        case "wrong":
            return f"wrong: {timing.seconds:.3g} ({timing.error:.0e})"
        case "stopped":
            return seconds(timing)
        case _:
            return f"{timing.status}: {timing.reason}"


def markdown(rows: Sequence[dict[str, str]]) -> str:
    header = list(dict.fromkeys(column for row in rows for column in row))
    lines = [header, ["---"] * len(header), *([row.get(key, "") for key in header] for row in rows)]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def summary(comparisons: Sequence[Comparison]) -> str:
    """A table of one group, with the columns that some row has."""
    lines: list[dict[str, str]] = []
    pairs = []
    for comparison in comparisons:
        row, ours = comparison.row, comparison.ours
        line = {"Row": row.name, "Size": f"{row.size:,}", "firstpass, s": seconds(ours)}
        peer, best = comparison.rival() or (Peer("none"), Timing("skipped"))
        pairs.append((best, ours))
        line |= {"Best peer": peer.name, "Peer, s": seconds(best), "Ratio": ratio((best, ours))}
        if best.process_seconds:
            line["Peer with start and imports, s"] = f"{best.process_seconds:.3g}"
        if faer := comparison.peers.get(FAER):
            line |= {"faer, s": seconds(faer), "Ratio to faer": ratio((faer, ours))}
        if methods := comparison.methods:
            line |= {f"{name}, s": seconds(timing) for name, timing in methods.items()}
            better = min(methods.values(), key=lambda run: (run.status != "ok", run.seconds))
            line["auto over the better"] = ratio((ours, better))
        lines.append(line)
    if comparisons[0].row.group != "others":
        lines.append({"Row": "geometric mean", "Ratio": ratio(*pairs) or "unknown"})
    return markdown(lines)


def details(comparisons: Sequence[Comparison]) -> str:
    peers = [peer for peer in PEERS if any(peer in each.peers for each in comparisons)]
    return markdown(
        [
            {"Seconds (error)": each.row.name, "firstpass": describe(each.ours)}
            | {peer.name: describe(each.peers[peer]) for peer in peers if peer in each.peers}
            for each in comparisons
        ]
    )


def report(comparisons: Sequence[Comparison]) -> str:
    parts = [
        f"## {title}\n\n{summary(members)}"
        for group, title in TITLES.items()
        if (members := [each for each in comparisons if each.row.group == group])
    ]
    return "\n\n".join([*parts, f"## Every time\n\n{details(comparisons)}"])
