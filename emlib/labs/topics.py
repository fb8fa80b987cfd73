"""Topics and eras come out of noise, as pLSA runs on the State of the Union addresses."""

from typing import Any

import numpy as np

from emlib import datasets, plots
from emlib.em import run_em
from emlib.labs.controls import Stepper, choice, switch
from emlib.labs.frame import Lab
from emlib.models.topics import TopicModel
from emlib.models.word_counts import as_word_counts
from emlib.plots import topics
from emlib.trace import Trace

ITERATIONS = 50
N_WORDS = 6


class TopicLab(Lab):
    size = (10, 5.0)
    alt = "The most probable words of each topic, above the topics' proportions of every address from 1790 on."

    def __init__(self) -> None:
        super().__init__()
        self.corpus = datasets.state_of_the_union()
        self.n_topics = self.add(choice("Topics", range(2, 7), 5))
        self.seed = self.add(choice("Random start", range(6)))
        self.shuffled = self.add(switch("Shuffle the words among the addresses"))
        self.step = self.add(Stepper("Iteration", interval=250), recompute=False)
        self.step.last = ITERATIONS
        self._runs: dict[tuple[int, int, bool], tuple[Trace[TopicModel], Any]] = {}
        self.show([self.n_topics, self.seed, self.shuffled], [self.step])

    def compute(self) -> None:
        key = (self.n_topics.value, self.seed.value, self.shuffled.value)
        if key not in self._runs:
            self._runs[key] = self._run(*key)
        self.trace, self.gains = self._runs[key]

    def _run(self, n_topics: int, seed: int, shuffled: bool) -> tuple[Trace[TopicModel], Any]:
        """The run, with its topics oldest first, and the nats by which each model beats a single topic."""
        counts, rng = self.corpus.counts, np.random.default_rng(seed)
        if shuffled:
            counts = counts.toarray()
            pile = rng.permutation(np.arange(counts.shape[1]).repeat(counts.sum(axis=0)))
            owners = np.arange(len(counts)).repeat(counts.sum(axis=1))
            counts = np.bincount(owners * counts.shape[1] + pile, minlength=counts.size).reshape(counts.shape)
        data = as_word_counts(counts)
        start = TopicModel.random_start(data, n_topics, rng)
        trace = run_em(start, data, max_iter=ITERATIONS, tol=0, warn=False)
        single = run_em(TopicModel.random_start(data, 1, rng), data, max_iter=1, tol=0)
        proportions = trace.model.proportions
        by_age = np.argsort(self.corpus.years @ proportions / proportions.sum(axis=0))
        return trace.relabelled(by_age), trace.log_likelihoods - single.log_likelihood

    def variant(self) -> int:
        return int(self.n_topics.value)

    def backdrop(self) -> None:
        self.words = self.figure.add_axes((0.06, 0.585, 0.935, 0.4))
        self.timeline = self.figure.add_axes((0.06, 0.11, 0.65, 0.435))
        self.climb = self.figure.add_axes((0.805, 0.11, 0.175, 0.375))
        topics.timeline(self.timeline, self.corpus.years)
        self.climb.set(xlim=(-2, ITERATIONS + 2), ylim=(-60, 160), xlabel="iteration", ylabel="thousand nats")
        self.climb.set_title("Lead over one topic", fontsize=11, fontweight="normal")
        self.climb.axhline(0, color=plots.GREY, linewidth=1)

    def adjust(self) -> None:
        topics.word_columns(self.words, self.n_topics.value)

    def draw(self) -> str:
        t = self.step.value
        model = self.trace.models[t]
        topics.words(self.words, model.top_words(self.corpus.vocabulary, N_WORDS))
        topics.proportions(self.timeline, self.corpus.years, model.proportions)
        self.climb.plot(self.gains[: t + 1] / 1000, "o-", color=plots.INK, markevery=[-1])
        return self._caption(t, float(model.proportions.max(axis=1).mean()))

    def pose(self) -> dict[Any, Any]:
        return {self.step: 20}

    def _caption(self, t: int, largest: float) -> str:
        if t == 0:
            return "The start.\nEach topic is the corpus's word frequencies times noise, and all proportions are equal."
        state = (
            f"Iteration {t}.\nThis iteration gained {self.gains[t] - self.gains[t - 1]:,.0f} nats, and the "
            f"log-likelihood is now {abs(self.gains[t]):,.0f} {'above' if self.gains[t] > 0 else 'below'} that of a "
            "model with one topic. "
            f"On average an address gives {largest:.0%} of its words to its leading topic."
        )
        if t < ITERATIONS:
            return state
        if self.shuffled.value:
            return f"{state} These documents have no subjects, and yet every topic has its list of words."
        return f"{state} The model was never told the years."
