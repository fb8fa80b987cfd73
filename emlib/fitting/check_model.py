"""`check_model`: test any model for the three things that every correct EM has, and say what is wrong."""

import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from emlib.acceleration import accelerated_steps, can_accelerate
from emlib.checks import listing, whole_number
from emlib.em import em_steps, prepare
from emlib.fitting.nudges import gains_from_nudging, numeric_parameters
from emlib.progress import progress
from emlib.stopping import has_fallen, little_left_to_gain
from emlib.trace import Step

PLAIN_STEPS = 300  # after which a model that can be accelerated is
SETTLED = 1e-8  # nats still to gain, at which the run ends
NEGLIGIBLE = 1e-4  # nats that a nudge may gain at a stationary point


@dataclass(frozen=True, repr=False)
class ModelReport:
    """True if every check passed."""

    name: str
    passed: dict[str, str]  # for each check that passed, what was seen
    problems: dict[str, str]  # for each of "runs", "pure", "monotone" and "stationary" that did not, what to do

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        lines = [f"{self.name} {'passes' if self else 'does not pass'}."]
        lines += [f"  ok      {check}: {text}" for check, text in self.passed.items()]
        return "\n".join(lines + [f"  FAILED  {check}: {text}" for check, text in self.problems.items()])


class _Unusable(Exception):
    """A fault after which no other check means anything. Its arguments are the check and the message."""


def check_model(
    start: Any, X: Any, *, max_iter: int = 10_000, fixed: Iterable[str] = (), **options: Any
) -> ModelReport:
    """Run EM on copies of `start` and X, and check that it is

    - pure: neither step changes what it is given, and each gives the same answer twice;
    - monotone: the log-likelihood that the E-step reports never falls;
    - stationary at the end: that log-likelihood is level along every parameter, as at a peak or a saddle.

    The last catches an M-step that climbs, but to the wrong place. Passing shows that the steps agree with the
    reported log-likelihood; it cannot show that this is the likelihood of the model that you meant.

    Args:
        start: Anything with an `e_step` and an `m_step`. Its parameters are its attributes that hold floats.
        X, max_iter: As in `run_em`, whose other options also apply. A few hundred rows are enough.
        fixed: The names of attributes that are not meant to be fitted.
    """
    whole_number(max_iter, "max_iter")
    fixed = [fixed] if isinstance(fixed, str) else list(fixed)
    start, X = deepcopy((start, X))
    own = tuple(name for name in fixed if name in getattr(start, "parameter_names", ()))
    data = prepare(start, X, options | {"fixed": own})
    if unknown := [name for name in fixed if not hasattr(start, name)]:
        raise ValueError(f"Cannot fix {listing(unknown)}: {type(start).__name__} has no such attribute.")
    try:
        with np.errstate(all="ignore"):
            _require_pure(start, data)
    except _Unusable as fault:
        return ModelReport(type(start).__name__, {}, dict([fault.args]))
    models, heights, settled = _run(start, data, max_iter)
    findings = {
        "pure": (True, "the steps change nothing that they are given, and repeat exactly."),
        "monotone": _monotone(heights),
    }
    if not math.isfinite(heights[-1]):
        findings["runs"] = False, _not_finite(heights)
    else:
        findings["stationary"] = _stationary(models, data, fixed) if settled else (False, _unsettled(max_iter))
    passed = {check: text for check, (good, text) in findings.items() if good}
    problems = {check: text for check, (good, text) in findings.items() if not good}
    return ModelReport(type(start).__name__, passed, problems)


def _require_pure(start: Any, data: Any) -> None:
    posterior = _call_twice(start, "e_step", {"X": data})
    if not isinstance(getattr(posterior, "log_likelihood", None), Real):
        raise _Unusable("runs", "e_step must return an object whose log_likelihood is one number, the total over rows.")
    if not math.isfinite(posterior.log_likelihood):
        raise _Unusable("runs", _not_finite([posterior.log_likelihood]))
    better = _call_twice(start, "m_step", {"X": data, "the posterior": posterior})
    if not hasattr(better, "e_step"):
        raise _Unusable("runs", f"m_step returned a {type(better).__name__}. It must return a new model.")


def _call_twice(model: Any, step: str, arguments: dict[str, Any]) -> Any:
    given = {"the model": model, **arguments}
    before = {name: dict(_contents(value)) for name, value in given.items()}
    result = getattr(model, step)(*arguments.values())
    for name, value in given.items():
        if _differs(before[name], value):
            cure = "Build new values: write a = a / b in place of a /= b, and never assign to self."
            raise _Unusable("pure", f"{step} changed {name}. {cure}")
    if _differs(dict(_contents(result)), getattr(model, step)(*arguments.values())):
        raise _Unusable("pure", f"{step} gave two answers to one question. Look for random numbers or a global.")
    return result


def _contents(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], bytes]]:
    """Every number inside a value, as bytes, by where it was found."""
    if isinstance(value, Real) or hasattr(value, "__array__"):
        array = np.asarray(value)
        yield path, str(array.tolist()).encode() if array.dtype.kind == "O" else array.tobytes()
    elif len(path) < 6 and not isinstance(value, type):
        parts = dict(enumerate(value)) if isinstance(value, tuple | list) else getattr(value, "__dict__", value)
        for key, part in parts.items() if isinstance(parts, dict) else ():
            yield from _contents(part, (*path, key))


def _differs(before: dict[Any, bytes], value: Any) -> bool:
    """What has merely been added, such as a cached result, is no change."""
    after = dict(_contents(value))
    return any(after.get(path) != numbers for path, numbers in before.items())


def _not_finite(heights: list[float]) -> str:
    return (
        f"the log-likelihood is {heights[-1]} at iteration {len(heights) - 1}. "
        "Look for the log of zero, a division by an empty count, or an underflow."
    )


def _steps(start: Any, data: Any) -> Iterator[Step[Any]]:
    for step in em_steps(start, data):
        if step.evaluations == PLAIN_STEPS and can_accelerate(start):
            yield from accelerated_steps(step.model, data)
        yield step


def _run(start: Any, data: Any, max_iter: int) -> tuple[list[Any], list[float], bool]:
    """Some models along the way, every log-likelihood, and whether it settled. A fall does not end this run."""
    models: list[Any] = []
    heights, distance, stop = [], [0.0], little_left_to_gain(SETTLED)
    with progress("Checking") as tick, np.errstate(all="ignore"):
        for iteration, step in enumerate(_steps(start, data)):
            heights.append(float(step.log_likelihood))
            if not math.isfinite(heights[-1]):
                return models, heights, False
            if iteration:
                distance.append(distance[-1] + abs(heights[-1] - heights[-2]))
            settled = iteration > 0 and (stop((), distance) or math.isclose(*heights[-2:], rel_tol=1e-14))
            if iteration.bit_count() <= 1 or settled:  # iterations 0, 1, 2, 4, 8, ...
                models.append(step.model)
            if settled or iteration == max_iter:
                break
            tick()
    return models, heights, settled


def _monotone(heights: list[float]) -> tuple[bool, str]:
    for t in range(1, len(heights)):
        if has_fallen(heights[t - 1 : t + 1]):
            return False, (
                f"the log-likelihood fell by {heights[t - 1] - heights[t]:.2g} at iteration {t}. An update is wrong, "
                "or e_step reports something other than the log-likelihood, such as Q."
            )
    return True, "the log-likelihood never fell."


def _stationary(models: list[Any], data: Any, fixed: list[str]) -> tuple[bool, str]:
    if not (names := [name for name in numeric_parameters(models[-1]) if name not in fixed]):
        return False, "no parameters were found to test. Keep each in an attribute, as a float or an array of floats."
    then = numeric_parameters(models[-1].m_step(data, models[-1].e_step(data)))
    # A wrong update can wreck a component until it owns nothing. What is left may then be a true stationary point.
    if growing := [name for name in names if name not in then or np.abs(then[name]).max() > 2 * _size(models, name)]:
        return False, f"the log-likelihood has settled, but {listing(growing)} keeps growing. Check that update."
    notes = []
    for group, gain, moved in gains_from_nudging(models, data, names):
        if gain > NEGLIGIBLE:
            cure = (
                "Check its update against the log-likelihood."
                if moved
                else f"m_step never changes it; if that is meant, pass fixed={list(group)}."
            )
            notes.append((gain, f"Nudging {listing(group)} gains {gain:.2g} nats. {cure}"))
    if not notes:
        return True, f"at the end of the run, the log-likelihood is level along {listing(names, most=10)}."
    return False, " ".join(["EM stops short of a maximum.", *(note for _, note in sorted(notes, reverse=True))])


def _size(models: list[Any], name: str) -> float:
    return max(np.abs(numeric_parameters(model).get(name, 0)).max() for model in models) + 1e-9


def _unsettled(max_iter: int) -> str:
    return f"the run was still moving after {max_iter} iterations. Raise max_iter, or use data with clearer structure."
