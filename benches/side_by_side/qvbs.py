"""Models of the Quantitative Verification Benchmark Set, by firstpass and by Storm's default check.

Storm builds each from its PRISM file and exports it; both programs then solve that matrix. This
module runs in the interpreter that has the peers.
"""

import json
import math
import multiprocessing
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import stormpy

# A check by Storm is stopped after so many seconds.
TIME_LIMIT = 60


@dataclass(frozen=True)
class Case:
    model: str
    constants: str
    operator: str
    # The states that the property speaks of, which the export labels `target`.
    target: str
    path: str
    command: str
    # The keys that lead to the answer in the JSON of firstpass.
    keys: str
    reference: float

    @property
    def property(self) -> str:
        return f"{self.operator}=? [{self.path} {self.target}]"


def optimum(
    model: str, constants: str, reward: str, target: str, reference: float, aim: str = "max"
) -> Case:
    operator = f'R{{"{reward}"}}{aim}' if reward else f"P{aim}"
    command = f"solve --target target --{aim}imize {reward or 'target'}"
    return Case(model, constants, operator, target, "F", command, "optimum", reference)


def long_run(
    model: str, constants: str, operator: str, target: str, reward: str, reference: float
) -> Case:
    path, command = "" if target else "S", f"steady --reward {reward}"
    return Case(model, constants, operator, target, path, command, "reward_per_turn", reference)


CASES = (
    optimum("consensus.4", "K=4", "", '"finished" & !"agree"', 0.15607306398806395),
    optimum("consensus.4", "K=2", "steps", '"finished"', 363),
    optimum("csma.3-2", "", "time", '"all_delivered"', 105.21135384074029),
    optimum("wlan.4", "COL=0", "cost", "s1=12 & s2=12", 227297.0264498327),
    optimum("zeroconf", "N=1000,K=4,reset=false", "", "l=4 & ip=1", 3.6937735268431015e-5),
    optimum("zeroconf", "N=1000,K=2,reset=false", "", "l=4 & ip=1", 1.071202246404347e-4, "min"),
    optimum("wlan_dl.0", "deadline=80", "", "s1=12 & s2=12", 0.81640625, "min"),
    optimum("firewire_dl", "delay=36,deadline=800", "", "s=9", 0.939453125, "min"),
    optimum("firewire.false", "delay=3,deadline=200", "time", '"done"', 299),
    optimum("pnueli-zuck.5", "", "", "p1=10", 1),
    long_run("tandem", "c=31", 'R{"customers"}', "", "customers", 31.81500388515128),
    long_run("cluster", "N=4", "S", '"premium"', "target", 0.9999212408513793),
    Case(
        *("cluster", "N=64", 'R{"time_not_min"}', "", "C<=2000"),
        *("solve --reward time_not_min --within 2000", "within.reward", 0.00421944377),
    ),
    Case(
        *("embedded", "MAX_COUNT=8", 'R{"up"}', '"down"', "F"),
        *("solve --target target --reward up", "reward", 477.55237358361944),
    ),
)


def built(case: Case, folder: Path, export: Path) -> tuple[Any, Any]:
    """The model and the formula, as Storm has them."""
    program = stormpy.parse_prism_program(
        str(folder / f"{case.model}.prism"), prism_compatibility=True
    )
    program = stormpy.instantiate_constants(program, case.constants)[0]
    formula = stormpy.parse_property(case.property, program)
    model = stormpy.build_model(program, [formula])
    if case.target:
        states = stormpy.parse_property(case.target, program)
        model.labeling.add_label("target")
        model.labeling.set_states(
            "target", stormpy.model_checking(model, states).get_truth_values_vector()
        )
    options = stormpy.io.DirectEncodingExporterOptions()
    options.output_precision = 17
    stormpy.io.export_to_drn(model, export, options=options)
    return model, formula


def by_storm(model: Any, formula: Any, runs: int) -> tuple[float, float]:
    """The best time and the value, which is NaN past the time limit."""

    def check() -> None:
        for _ in range(runs):
            began = time.perf_counter()
            result = stormpy.model_checking(model, formula, only_initial_states=True)
            sender.send((time.perf_counter() - began, result.get_value(model.initial_states[0])))

    (receiver, sender), found = multiprocessing.Pipe(), list[tuple[float, float]]()
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    # A crash of the child then raises EOFError, and does not pass for the time limit.
    sender.close()
    while len(found) < runs and receiver.poll(TIME_LIMIT):
        found.append(receiver.recv())
    child.kill()
    return min(found, default=(TIME_LIMIT, math.nan))


def by_firstpass(program: str, case: Case, export: Path) -> tuple[float, float]:
    """Only `solve` tells its time apart from reading; any other command is timed whole."""
    began = time.perf_counter()
    command = [program, *case.command.split(), str(export), "--json"]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    elapsed = time.perf_counter() - began
    answer = json.loads(output)
    seconds = answer.get("seconds", {}).get("solve", elapsed)
    for key in case.keys.split("."):
        answer = answer[key]
    return seconds, answer["value"]


def main(folder: Path, program: str, runs: int) -> int:
    print("| Model | Property | States | firstpass | Storm | Ratio | Our error | Storm's |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    ratios, is_right = [], True
    for case in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            export = Path(scratch) / "model.drn"
            model, formula = built(case, folder, export)
            own = min(by_firstpass(program, case, export) for _ in range(runs))
            storm = by_storm(model, formula, runs)
        errors = [abs(value / case.reference - 1) for _, value in (own, storm)]
        ratios.append(storm[0] / own[0])
        is_right &= errors[0] <= 1e-6
        over = "over " if math.isnan(storm[1]) else ""
        print(
            f"| `{case.model}` {case.constants} | `{case.operator}` | {model.nr_states:,} "
            f"| {own[0]:.2g} | {over}{storm[0]:.2g} | {over}{ratios[-1]:.3g} "
            f"| {errors[0]:.0e} | {'' if over else f'{errors[1]:.0e}'} |",
            flush=True,
        )
    print(f"\nThe geometric mean of the ratios is {math.prod(ratios) ** (1 / len(ratios)):.2g}.")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])))
