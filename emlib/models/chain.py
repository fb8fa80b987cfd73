"""Inference in a hidden Markov chain whose states are the components of a family."""

import math
from dataclasses import dataclass

import numpy as np

from emlib.arrays import Array, chunks, normalise_in_place, safe_log
from emlib.data import Data
from emlib.families.family import Family
from emlib.models import banded
from emlib.models.components import Posterior
from emlib.models.scan import BestPath, Blocks, Logarithms, Probabilities, Scan, block_size

# While every move has at least this probability, every state is topped up at each step by far more than underflow
# can take from it, and plain probabilities are as accurate as logarithms.
RAREST_MOVE = 1e-90
# Up to this many rows, and this many numbers in its band, one system of equations is quicker than a scan.
SHORT, SMALL_BAND = 2000, 500_000


@dataclass(frozen=True, eq=False)
class ChainPosterior(Posterior):
    """What the E-step of a hidden Markov model finds. Each responsibility draws on the row's whole sequence."""

    moves: Array  # (K, K): the expected number of moves from state i to state j


def forward_backward(initial: Array, transitions: Array, family: Family, data: Data) -> ChainPosterior:
    """The posterior of the states: by the quickest of three ways whose answer can be trusted."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        given = initial, transitions, family, data
        return _as_one_system(*given) or _in_probabilities(*given) or _in_logarithms(*given)


def viterbi(initial: Array, transitions: Array, family: Family, data: Data) -> Array:
    """The most probable path of states, (T,)."""
    blocks, log_emissions, _ = _laid_out(initial, family, data)
    scan = Scan(BestPath(), blocks, safe_log(transitions), log_emissions)
    with np.errstate(all="ignore"):
        costly = len(initial) > 3 and not blocks.opens.all()  # Transfer matrices take K times the work of a pass.
        best, sums = (costly and scan.forward_if_forgetful()) or scan.forward(scan.ends()[0])
    _require_possible(sums, blocks, data)
    parts = chunks(data.n_rows, 2 * len(best))
    choices = np.hstack([_best_before(best[:, rows], scan.transitions) for rows in parts]).T.take(blocks.places, axis=0)
    lasts = data.derived(first_rows) - 1
    choices[lasts] = best[:, blocks.places[lasts]].argmax(axis=0)[:, None]
    return follow(choices[::-1])[::-1]


def _best_before(best: Array, log_transitions: Array) -> Array:
    """argmax_i (best[i, t] + log A_ij), (K, T): the state at row t, for each state j that the next row may take."""
    top = best[0] + log_transitions[0, :, None]
    choices = np.zeros(top.shape, np.min_scalar_type(len(best)))
    for i in range(1, len(best)):  # numpy's argmax is slow over so few numbers.
        candidate = best[i] + log_transitions[i, :, None]
        np.maximum(choices, (candidate > top) * choices.dtype.type(i), out=choices)
        np.maximum(top, candidate, out=top)
    return choices


def follow(choices: Array) -> Array:
    """Walk through a table (T, K) that gives the state at each step for each state at the step before."""
    table, state = choices.ravel().data, 0
    return np.array([state := table[row + state] for row in range(0, choices.size, choices.shape[1])], int)


def first_rows(data: Data) -> Array:
    """Where each sequence begins."""
    return _lengths(data).cumsum() - _lengths(data)


def _lengths(data: Data) -> Array:
    return np.array([data.n_rows]) if data.lengths is None else data.lengths


@dataclass(frozen=True)
class _Cut:
    """Works out the blocks for a chain with this many states, the data in their layout, and where sequences begin."""

    n_states: int

    def __call__(self, data: Data) -> tuple[Blocks, Data, Array]:
        blocks = Blocks.of(_lengths(data), block_size(_lengths(data), self.n_states))
        return blocks, data.take(blocks.rows), np.flatnonzero(blocks.opens)


def _laid_out(initial: Array, family: Family, data: Data) -> tuple[Blocks, Array, float]:
    """The blocks, and `_log_emissions` in their layout."""
    blocks, shuffled, firsts = data.derived(_Cut(len(initial)))
    return blocks, *_log_emissions(initial, family, shuffled, firsts)


def _log_emissions(initial: Array, family: Family, data: Data, firsts: Array) -> tuple[Array, float]:
    """The log densities, with log p(z_1) added at `firsts`, less each row's largest; and the total taken off."""
    log_densities = family.log_density(data)
    log_densities[:, firsts] += safe_log(initial)[:, None]
    largest = np.maximum.reduce(log_densities, axis=0, initial=-1e300)
    largest += 1e-6  # It cancels, and avoids exp(0), whose special case stalls the processor.
    log_densities -= largest
    return log_densities, float(largest.sum())


def _as_one_system(initial: Array, transitions: Array, family: Family, data: Data) -> ChainPosterior | None:
    if data.n_rows > SHORT or 2 * transitions.size * data.n_rows > SMALL_BAND:
        return None
    firsts = data.derived(first_rows)
    log_emissions, shift = _log_emissions(initial, family, data, firsts)
    if not (solved := banded.solve(transitions, np.exp(log_emissions), firsts)):
        return None
    responsibilities, log_likelihood, moves = solved
    return ChainPosterior(responsibilities.T, float(shift + log_likelihood), moves)


def _in_probabilities(initial: Array, transitions: Array, family: Family, data: Data) -> ChainPosterior | None:
    """A scan on plain probabilities, or None if its answer cannot be trusted.

    Rarer moves are raised to RAREST_MOVE. If the posterior makes no use of them even then, the raise changed nothing.
    """
    blocks, log_emissions, shift = _laid_out(initial, family, data)
    floored = np.maximum(transitions, RAREST_MOVE)
    # Each row's largest density is now 1, so a step cannot shrink α by more than the rarest move.
    patience = max(int(math.log(RAREST_MOVE) / math.log(min(floored.min(), 0.5))), 1)
    scan = Scan(Probabilities(), blocks, floored, np.exp(log_emissions, out=log_emissions), patience)
    entering, leaving = scan.ends()
    table, sums = scan.forward(entering)
    if not sums.min() > 0:
        return None
    moves = scan.backward(table, sums, entering, leaving)
    if (raised := transitions < RAREST_MOVE).any():
        if not moves[raised].sum() < 1e-17 * min(moves.sum(axis=1).min(), 1):
            return None
        moves *= transitions / floored
    return _in_order(scan, table, shift + np.log(sums, out=sums).sum(), moves)


def _in_logarithms(initial: Array, transitions: Array, family: Family, data: Data) -> ChainPosterior:
    blocks, log_emissions, shift = _laid_out(initial, family, data)
    scan = Scan(Logarithms(), blocks, safe_log(transitions), log_emissions)
    entering, leaving = scan.ends()
    table, log_sums = scan.forward(entering)
    _require_possible(log_sums, blocks, data)
    moves = scan.backward(table, log_sums, entering, leaving)
    normalise_in_place(table)
    return _in_order(scan, table, shift + log_sums.sum(), moves)


def _in_order(scan: Scan, responsibilities: Array, log_likelihood: float, moves: Array) -> ChainPosterior:
    in_order = scan.emissions  # They are spent, and lend their memory.
    for ordered, laid_out in zip(in_order, responsibilities, strict=True):
        ordered[scan.blocks.rows] = laid_out
    return ChainPosterior(in_order.T, float(log_likelihood), moves)


def _require_possible(log_sums: Array, blocks: Blocks, data: Data) -> None:
    if (impossible := ~np.isfinite(log_sums)).any():
        raise ValueError(
            f"The model gives probability 0 to {data.name_rows([blocks.rows[impossible].min()])}: no state that can "
            "be reached there can produce it. Move the parameters off 0, or leave out what the model rules out."
        )
