"""Answers hold what the command's JSON does, in Python's types."""

import json
import math
import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import firstpass as fp
import numpy as np
import pytest

CHUTES, COHORT = "examples/chutes-and-ladders.toml", "examples/cohort.csv"
PIG, WEATHER = "examples/pig.toml", "examples/weather.csv"
LADDERS = "examples/optional-ladders.toml"
TIMINGS = ("seconds", "comparison")


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "firstpass", *words], capture_output=True, text=True, check=False
    )


def is_quantity(json):
    return isinstance(json, dict) and isinstance(json.get("value"), int | float | str)


def assert_holds(answer, expected):
    if is_quantity(expected):
        assert getattr(answer, "value", answer) == float(expected["value"])
    elif isinstance(expected, dict) and isinstance(answer, np.ndarray):
        assert_holds(answer, list(expected.values()))
    elif isinstance(expected, dict):
        for key in expected.keys() - TIMINGS:
            own = answer[key] if isinstance(answer, dict) else getattr(answer, key)
            assert_holds(own, expected[key])
    elif isinstance(expected, list):
        for own, one in zip(answer, expected, strict=True):
            assert_holds(own, one)
    else:
        assert (
            answer == expected
            or str(answer) == expected
            or (expected is None and math.isnan(answer))
        )


def as_columns(rows):
    if not isinstance(rows[0], dict) or is_quantity(rows[0]):
        return rows
    return {key: as_columns([row[key] for row in rows]) for key in rows[0]}


@pytest.mark.filterwarnings("ignore::firstpass.InputWarning")
@pytest.mark.parametrize(
    ("line", "keywords"),
    [
        (
            f"solve {CHUTES} --within 30 --check --mod 101",
            {"within": 30, "check": True, "mod": 101},
        ),
        (f"solve {COHORT} --reward cost --discount 0.03", {"reward": "cost", "discount": 0.03}),
        (f"solve {PIG}", {}),
        (f"compare {COHORT}", {}),
        (f"dist {CHUTES} --players 2", {"players": 2}),
        ("dist examples/rates.csv --rates --target down", {"rates": True, "targets": "down"}),
        (f"states {COHORT} --reward cost", {"reward": "cost"}),
        (f"states {PIG} --by-state", {"by_state": True}),
        (f"steady {WEATHER}", {}),
        (f"trace {COHORT} --turns 4 --every 2 --exact", {"turns": 4, "every": 2, "exact": True}),
        (f"matrix {WEATHER} --of passage", {"of": "passage"}),
        (f"classes {COHORT}", {}),
        (f"policy {PIG}", {}),
        (f"policy {LADDERS} --all", {"all": True}),
        (f"policy {LADDERS} --maximize goal --within 12", {"maximize": "goal", "within": 12}),
        (
            f"compare {COHORT} --reward cost --discount 0.03",
            {"reward": "cost", "discount": 0.03},
        ),
        (
            f"sweep {CHUTES} --vary die=d4,d6 --players 2",
            {"vary": {"die": ["d4", "d6"]}, "players": 2},
        ),
        (f"sweep {CHUTES} --each-effect", {"each_effect": True}),
        (f"sweep {COHORT} --each-state", {"each_state": True}),
        (f"report {COHORT}", {}),
    ],
)
def test_every_question_gives_the_keys_of_its_command(line, keywords):
    name, path, *flags = line.split()
    expected = json.loads(command(name, path, *flags, "--json").stdout)
    answer = getattr(fp, name)(path, **keywords)
    if name == "states":
        expected |= as_columns(expected["states"])
        expected["states"] = expected.pop("state")
    if name == "policy":
        expected["decisions"] = as_columns(expected["decisions"])
    if "each_state" in keywords:
        expected["variants"] = as_columns(expected["variants"])
    assert_holds(answer, expected)
    assert_holds(pickle.loads(pickle.dumps(answer)), expected)
    assert "--" not in repr(answer)
    assert answer._repr_html_().startswith(("<pre>", "<iframe"))
    if name not in ("solve", "report"):
        assert len(answer.to_pandas(bounds=True)) > 0


def test_arrays_carry_their_bounds():
    turns = fp.states([[0.75, 0.25, 0], [0, 0.5, 0.5], [0, 0, 1]]).expected_turns
    assert isinstance(turns, np.ndarray)
    assert (turns.lower <= [6, 2, 0]).all() and (turns.upper >= [6, 2, 0]).all()
    assert turns[::-1].lower[2] == turns.lower[0]
    assert type(turns + 1) is np.ndarray and type(turns.sum()) is np.float64
    assert not hasattr(np.sort(turns), "lower")


def test_numbers_beyond_floats_are_kept():
    # A run of n heads takes 2^(n + 1) - 2 tosses.
    chain = fp.explore(0, lambda run: fp.End("run") if run == 15000 else {run + 1: 1, 0: 1})
    turns = fp.solve(chain).expected_turns
    assert abs(turns.decimal / (Decimal(2) ** 15001 - 2) - 1) < 1e-9
    assert turns.lower < turns.upper == math.inf
    with pytest.raises(OverflowError):
        float(turns)
    with pytest.warns(RuntimeWarning, match="too large"):
        fp.states(chain)
    assert float(fp.solve([[0, 1], [1, 0]]).expected_turns) == math.inf


def test_fractions_of_any_length_are_kept():
    rare = Fraction(1, 10**3000)
    P = [[1 - rare, rare, 0], [1 - rare, 0, rare], [0, 0, 1]]
    assert fp.solve(P, exact=True).expected_turns.exact == 10**6000 + 10**3000


def test_names_stay_text_in_a_notebook():
    chain = fp.Chain([[0.5, 0.5], [0, 1]], ["a", "<script>"])
    for question in (fp.solve, fp.states, fp.report):
        assert "<script>" not in question(chain)._repr_html_()


def test_an_export_is_read_back_and_spares_its_input(tmp_path):
    fp.export(fp.Board("goal = 2"), tmp_path / "board.drn")
    assert fp.solve(tmp_path / "board.drn", exact=True).expected_turns.exact == Fraction(7, 6)
    for write in (fp.export, fp.report):
        with pytest.raises(fp.InputError, match="another name"):
            write(tmp_path / "board.drn", tmp_path / "board.drn")


def test_the_command_keeps_its_statuses_and_starts_its_own_runs():
    assert command("solve", "missing.toml").returncode == 2
    rows = command("bench", "--families", "forward", "--sizes", "100", "--methods", "auto", "--csv")
    assert ",ok," in rows.stdout


def test_a_quantity_compares_as_its_number():
    solution = fp.solve([[0.75, 0.25], [0, 1]])
    assert not solution.never_probability
    assert solution.never_probability == 0 != solution.finish_probability
    assert {solution.expected_turns, 4} == {4}
    assert -solution.expected_turns == -4
    third = fp.solve([[0, 1, 2], [0, 1, 0], [0, 0, 1]], normalize=True, exact=True).endings[1]
    assert third == Fraction(1, 3) and not third < Fraction(1, 3)
    # 2^-2000 is too small for a float, and still no 0.
    rare = fp.explore(0, lambda run: fp.End(run) if run in (-1, 2000) else {run + 1: 1, -1: 1})
    chance = fp.solve(rare).endings[2000]
    assert chance and chance != 0 and 0 < chance < 1e-300


def test_a_report_spares_every_file_of_its_input(tmp_path):
    fp.export(fp.Board("goal = 2"), tmp_path / "board.tra")
    labels = tmp_path / "board.lab"
    before = labels.read_bytes()
    (tmp_path / "link.html").symlink_to(labels)
    for model in (tmp_path / "board.tra", fp.Chain(tmp_path / "board.tra")):
        for output in (labels, tmp_path / "link.html"):
            with pytest.raises(fp.InputError, match="another name"):
                fp.report(model, output)
            with pytest.raises(fp.InputError, match="another name"):
                fp.report(model).save(output)
    assert labels.read_bytes() == before


def test_only_finds_what_is_listed():
    P = [[0.5, 0.125, 0.375], [0, 1, 0], [0, 0, 1]]
    solution = fp.solve(P, only=["expected_turns"], exact=True)
    assert solution.expected_turns == 2
    assert solution.std_dev is None and not solution.endings
    assert fp.solve(P, only="endings", exact=True).endings[1] == Fraction(1, 4)
    states = fp.states(P, only=["ends_at_2"])
    assert states.expected_turns is None
    assert states.to_pandas().to_dict("list") == {"ends_at_2": [0.75, 0, 1]}
    for only in ([], ["speed"], ["turns_spent"]):
        with pytest.raises(fp.InputError, match="only="):
            fp.solve(P, only=only)


def test_explain_gives_the_plan_of_the_command():
    expected = json.loads(command("solve", CHUTES, "--explain", "--json").stdout)["plan"]
    assert expected
    assert_holds(fp.solve(CHUTES, explain=True).plan, expected)
    assert fp.solve(CHUTES).plan is None
    for question in (fp.states, fp.dist, fp.classes, fp.report):
        assert question(COHORT, explain=True).plan is not None
    assert fp.sweep(CHUTES, {"die": ["d4"]}, explain=True).plan
    assert fp.judge("aeroplane", "2 0 0 0", explain=True).plan is not None
