"""The results as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .plan import FAER, PEERS, Peer, Row
from .timing import Timing


@dataclass(frozen=True)
class Comparison:
    row: Row
    ours: Timing
    peers: dict[Peer, Timing]

    def rival(self) -> tuple[Peer, Timing] | None:
        """The fastest rival that is right, or else the one that was stopped first."""
        rivals = [
            (peer, timing)
            for peer, timing in self.peers.items()
            if peer.is_rival and timing.status in ("ok", "stopped")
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


def ratio(peer: Timing, ours: Timing) -> str:
    if ours.status != "ok" or peer.status not in ("ok", "stopped"):
        return ""
    return f"{'> ' * (peer.status == 'stopped')}{peer.seconds / ours.seconds:.1f}x"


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


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def summary(comparisons: Sequence[Comparison]) -> str:
    def line(comparison: Comparison) -> list[str]:
        row, ours = comparison.row, comparison.ours
        rival, faer = comparison.rival(), comparison.peers.get(FAER)
        return [
            row.name,
            f"{row.size:,}",
            seconds(ours),
            *([rival[0].name, seconds(rival[1]), ratio(rival[1], ours)] if rival else [""] * 3),
            *([seconds(faer), ratio(faer, ours)] if faer else [""] * 2),
        ]

    header = ["Row", "Size", "firstpass, s", "Best peer", "Peer, s", "Ratio", "faer, s", "Ratio"]
    return markdown(header, map(line, comparisons))


def details(comparisons: Sequence[Comparison]) -> str:
    lines = [["firstpass", *(describe(comparison.ours) for comparison in comparisons)]]
    for peer in PEERS:
        timings = [comparison.peers.get(peer) for comparison in comparisons]
        if any(timings):
            lines.append([peer.name, *(describe(timing) if timing else "" for timing in timings)])
    return markdown(["Seconds (error)", *(c.row.name for c in comparisons)], lines)
