"""Large chains from several fields. Their endings are absorbing, and numbered last."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay, cKDTree

Array = NDArray[Any]
#: Sources, targets and weights.
Edges = tuple[Array, Array, Array]
LIVE = -1


@dataclass(frozen=True)
class Field:
    matrix: Any
    start: int
    endings: int
    rates: bool
    #: The weights of the live states under which a reversible chain is symmetric.
    measure: Array | None = None

    @property
    def live(self) -> int:
        return int(self.matrix.shape[0]) - self.endings


def assemble(
    edges: list[Edges], fates: Array, start: int, rates: bool = False, measure: Array | None = None
) -> Field:
    """`fates` gives each state its ending, or `LIVE`. Without `rates`, each row is divided by its sum."""
    is_live = fates == LIVE
    live = int(is_live.sum())
    size = live + int(fates.max()) + 1
    numbers = live + fates.astype(np.int32)
    numbers[is_live] = np.arange(live)
    sources, targets, weights = (np.concatenate(part) for part in zip(*edges, strict=True))
    used = is_live[sources] & (weights > 0)
    entries = (weights[used], (numbers[sources[used]], numbers[targets[used]]))
    matrix = sparse.csr_matrix(entries, (size, size))
    if not rates:
        matrix += sparse.diags((np.arange(size) >= live) * 1.0)
        matrix = (sparse.diags(1 / (matrix @ np.ones(size))) @ matrix).tocsr()
    measure = None if measure is None else measure[is_live]
    return Field(matrix.sorted_indices(), int(numbers[start]), size - live, rates, measure)


class Lattice:
    """The points of a box, or of its part where their coordinates sum to at most `most`."""

    def __init__(self, *sides: int, most: float = np.inf) -> None:
        points = np.indices(sides).reshape(len(sides), -1)
        self.points = points[:, points.sum(0) <= most]
        self.size = self.points.shape[1]
        # A margin of -1 stands for what lies outside.
        self._numbers = np.full(np.add(sides, 2), -1, np.int32)
        self._numbers[tuple(self.points + 1)] = np.arange(self.size)

    def edges(self, step: tuple[int, ...], weight: Any = 1.0) -> Edges:
        targets = self._numbers[tuple(self.points + 1 + np.reshape(step, (-1, 1)))]
        sources = np.flatnonzero(targets >= 0)
        return sources, targets[sources], np.broadcast_to(weight * 1.0, self.size)[sources]

    def axes(self) -> list[Edges]:
        """A step up each axis."""
        return [self.edges(tuple(step)) for step in np.eye(len(self.points), dtype=int)]

    def distance(self, *point: float) -> Array:
        return np.asarray(np.linalg.norm(self.points.T - point, axis=1))

    def at(self, *point: float) -> int:
        return int(self.distance(*point).argmin())


def undirected(links: list[Edges], fates: Array, start: int) -> Field:
    edges = links + [(targets, sources, weights) for sources, targets, weights in links]
    degrees = np.sum([np.bincount(ends, weights, len(fates)) for ends, _, weights in edges], 0)
    return assemble(edges, fates, start, measure=degrees)


def shuffled(field: Field) -> Field:
    order = np.arange(field.matrix.shape[0])
    np.random.default_rng(2).shuffle(order[: field.live])
    matrix = field.matrix[order][:, order].sorted_indices()
    return replace(field, matrix=matrix, start=int(np.flatnonzero(order == field.start)[0]))


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], width: float) -> Array:
    noise = gaussian_filter(random.standard_normal(shape), width)
    return np.asarray(noise.ravel() / noise.std())


def room(side: int) -> Field:
    """Narrow escape through a door that is a tenth of one wall."""
    floor = Lattice(side, side)
    row, column = floor.points
    is_door = (row == 0) & (abs(column - side // 2) < side // 20)
    return undirected(floor.axes(), np.where(is_door, 0, LIVE), floor.at(side / 2, side / 2))


def landscape(side: int) -> Field:
    """An animal between two habitats, on a raster whose resistance spans six orders of magnitude."""
    random, raster = np.random.default_rng(1), Lattice(side, side)
    coarse, fine = (smooth_noise(random, (side, side), width) for width in (12, 1))
    resistance = 10 ** (0.7 * coarse + 0.5 * fine)
    links = []
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        here, there, _ = raster.edges(step)
        links.append((here, there, 2 / (resistance[here] + resistance[there]) / np.hypot(*step)))
    fates = np.full(raster.size, LIVE)
    for habitat, place in enumerate((0.15 * side, 0.85 * side)):
        fates[raster.distance(place, place) < 0.02 * side] = habitat
    return undirected(links, fates, raster.at(side / 2, side / 2))


def wells(side: int, dimensions: int, barrier: float, both: bool) -> Field:
    """Metropolis in a double well: from one to the other, or from the saddle to one of `both`."""
    space = Lattice(*[side] * dimensions)
    along, *others = 3 * (space.points / (side - 1) - 0.5)
    across = np.array(others)
    bend = 0.3 * (1 - along**2)
    energy = barrier * ((along**2 - 1) ** 2 + 0.6 * ((across - bend) ** 2).sum(0))
    edges = []
    for here, there, _ in space.axes():
        for a, b in ((here, there), (there, here)):
            edges.append((a, b, np.exp((energy[a] - energy[b]).clip(max=0)) / (2 * dimensions)))
    rest = 1 - np.sum([np.bincount(ends, weights, space.size) for ends, _, weights in edges], 0)
    edges.append((np.arange(space.size), np.arange(space.size), np.where(rest > 1e-12, rest, 0)))
    to_right, to_left = ((along - centre) ** 2 + (across**2).sum(0) for centre in (1, -1))
    fates = np.where(to_right < 0.15**2, 0, np.where(both & (to_left < 0.15**2), 1, LIVE))
    start = (along**2 + ((across - 0.3) ** 2).sum(0) if both else to_left).argmin()
    return assemble(edges, fates, start, measure=np.exp(-energy))


def epidemic(people: int, waning: float) -> Field:
    """SIRS with R0 = 1.5 until nobody is infected; without `waning`, an ending for each final size."""
    counts = Lattice(people + 1, people + 1, most=people)
    susceptible, infected = counts.points
    edges = [
        counts.edges((-1, 1), 1.5 * susceptible * infected / people),
        counts.edges((0, -1), infected),
        counts.edges((1, 0), waning * (people - susceptible - infected)),
    ]
    fates = np.where(infected > 0, LIVE, 0 if waning else susceptible)
    return assemble(edges, fates, counts.at(people - 5, 5), rates=True)


def jackson(room: int) -> Field:
    """Three finite queues with feedback."""
    queues = Lattice(*[room + 1] * 3)
    arrivals = {(1, 0, 0): 0.7, (0, 1, 0): 0.2}
    transfers = {(-1, 1, 0): 0.6, (-1, 0, 1): 0.4, (0, -1, 1): 0.5, (1, 0, -1): 0.2}
    departures = {(0, -1, 0): 0.3, (0, 0, -1): 0.7}
    edges = [queues.edges(*move) for move in (arrivals | transfers | departures).items()]
    return assemble(edges, np.full(queues.size, LIVE), 0, rates=True)


def toggle(side: int) -> Field:
    """The master equation of two genes that repress each other. Its shares fall below 1e-150."""
    copies, scale = Lattice(side, side), 0.55 * side
    edges = []
    for own, other, step in ((0, 1, (1, 0)), (1, 0, (0, 1))):
        repression = 1 + (copies.points[other] / (0.6 * scale)) ** 2
        edges.append(copies.edges(step, scale * (0.2 + 1 / repression)))
        edges.append(copies.edges((-step[0], -step[1]), copies.points[own]))
    return assemble(edges, np.full(copies.size, LIVE), copies.at(side / 3, side / 3), rates=True)


def gyres(side: int) -> Field:
    """A drifter in two ocean gyres, until it is washed up on one beach."""
    sea = Lattice(side, side)
    y, x = np.pi * (sea.points + 0.5) / side
    east = 0.1 * np.sin(2.2 * y) - np.sin(2 * x) * np.cos(y)
    north = 0.05 + 2 * np.cos(2 * x) * np.sin(y)
    currents = {(0, 1): east, (0, -1): -east, (1, 0): north, (-1, 0): -north}
    edges = [sea.edges(step, 1 + 2 * speed.clip(0)) for step, speed in currents.items()]
    is_beach = (sea.points[0] == 0) & (x < 1)
    return assemble(edges, np.where(is_beach, 0, LIVE), sea.at(side / 2, 0.75 * side))


def rock(side: int) -> Field:
    """A tracer in porous rock with a weak flow, to either face. Its states are in no order."""
    random, block = np.random.default_rng(1), Lattice(side, side, side)
    permeability = np.exp(1.3 * smooth_noise(random, (side,) * 3, 2))
    edges = []
    for (here, there, _), push in zip(block.axes(), (1.05, 1, 1), strict=True):
        link = 2 / (1 / permeability[here] + 1 / permeability[there])
        forth, back = 0.2 * random.random((2, len(link)))
        edges += [(here, there, link * (push + forth)), (there, here, link * (1 + back))]
    fates = np.select([block.points[0] == 0, block.points[0] == side - 1], [0, 1], LIVE)
    return shuffled(assemble(edges, fates, block.at(side / 3, side / 2, side / 2)))


def roads(junctions: int) -> Field:
    """A planar network in no order, whose roads are taken more often one way than the other."""
    random = np.random.default_rng(1)
    places = random.random((junctions, 2))
    starts, targets = Delaunay(places).vertex_neighbor_vertices
    sources = np.repeat(np.arange(junctions), np.diff(starts))
    fates = np.where(np.linalg.norm(places - 0.1, axis=1) < 0.02, 0, LIVE)
    return assemble([(sources, targets, random.lognormal(0, 0.7, len(targets)))], fates, 0)


def web(pages: int) -> Field:
    """PageRank, with most links inside sites of 100 pages. A last state does the teleporting."""
    random, all_pages = np.random.default_rng(1), np.arange(pages)
    links = (4 * random.pareto(1.5, pages)).clip(max=1000).astype(int)
    sources = all_pages.repeat(links)
    within, anywhere, kind = random.random((3, len(sources)))
    own_site = sources - sources % 100 + (100 * within**2).astype(int)
    popular = random.permutation(pages)[(pages * anywhere**4).astype(int)]
    hub, ones = np.full(pages, pages), np.ones(pages)
    followed = (sources, np.where(kind < 0.8, own_site, popular), 0.85 / links[sources])
    edges = [followed, (all_pages, hub, 0.15 * ones), (hub, all_pages, ones)]
    return assemble(edges, np.full(pages + 1, LIVE), pages)


def cell_fates(cells: int) -> Field:
    """Cells that mature along a tree with ten leaves, linked to their 30 nearest neighbours."""
    random = np.random.default_rng(1)
    leaves, ages = random.integers(10, size=cells), random.random(cells)
    genes = random.normal(0, 0.05, (cells, 10))
    for stage, branches in enumerate((1, 2, 4, 10)):
        directions = np.linalg.qr(random.normal(size=(10, 10))).Q
        genes += np.clip(4 * ages - stage, 0, 1)[:, None] * directions[leaves % branches]
    nearest = cKDTree(genes).query(genes, 31, eps=1)[1][:, 1:]
    graph = sparse.csr_matrix((np.ones(nearest.size), nearest.ravel(), 30 * np.arange(cells + 1)))
    sources, targets = (graph + graph.T).nonzero()
    fates = np.full(cells, LIVE)
    for leaf in range(10):
        fates[np.where(leaves == leaf, ages, 0).argsort()[-30:]] = leaf
    onward = 1 / (1 + np.exp(20 * (ages[sources] - ages[targets])))
    return assemble([(sources, targets, onward)], fates, int(ages.argmin()))


def dense(states: int, has_ending: bool) -> Array:
    """A Markov state model: a Gaussian kernel between conformations, with noise."""
    random = np.random.default_rng(1)
    shapes = random.random((states, 3))
    squares = sum((axis[:, None] - axis) ** 2 for axis in shapes.T)
    weights = np.exp(-50 * squares) * random.uniform(0.5, 1.5, (states, states))
    if has_ending:
        weights[-1] = np.eye(1, states, states - 1)
    return np.asarray(weights / weights.sum(1)[:, None])


def draws(count: int, states: int) -> Array:
    """Random dense chains whose last state is their ending."""
    weights = np.random.default_rng(1).random((count, states, states))
    weights[:, -1, :-1] = 0
    return np.asarray(weights / weights.sum(2)[..., None])


def savings(levels: int, is_risky: bool) -> tuple[Array, Any, Any, Any]:
    """A household that picks its wealth for the next year, under five incomes.

    Gives the utility, the row of chances, the state and the action of each pair. If saving
    `is_risky`, the chances depend on today's wealth too, and no two rows are alike.
    """
    wealth, wages = np.linspace(0, 20, levels), np.linspace(0.2, 1.8, 5)
    cash = np.add.outer(1.03 * wealth, wages).ravel()
    states, actions = np.nonzero(cash[:, None] > wealth)
    inertia = 2 + is_risky * states / len(cash)
    weights = np.exp(-inertia[:, None] * abs(np.arange(5) - states[:, None] % 5))
    chances = weights / weights.sum(1)[:, None]
    targets = np.add.outer(5 * actions, np.arange(5))
    rows = sparse.csr_matrix((chances.ravel(), targets.ravel(), 5 * np.arange(len(states) + 1)))
    return np.sqrt(cash[states] - wealth[actions]), rows, states, actions
