"""Your own data: upload a table, choose its columns, inspect the fit, and download the result."""

import ast
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any

import ipywidgets as w

from emlib.analysis import Analysis, Screening, method, screen, workbook
from emlib.analysis.result import SURE
from emlib.datasets import MESSY_WINE
from emlib.datasets.reading import read_table
from emlib.fitting.selection import Selection, select
from emlib.labs.controls import button, choice, switch
from emlib.labs.files import MOST_UPLOAD_BYTES, Checklist, File, Transfer
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots import analysis as pictures
from emlib.storage import to_json

BEST = "best"
COUNTS = range(1, 7)
KINDS = ("full", "tied", "diag")  # A spherical covariance makes no sense unless all columns have one unit.
VIEWS = COLUMNS, MODELS, PAIRS, ROWS, INTERVALS = (
    "1 Columns",
    "2 Models",
    "3 Pair plot",
    "4 Unsure rows",
    "5 Write-up",
)


@lru_cache(maxsize=2)
def _screened(content: bytes, options: str) -> Screening:
    return screen(read_table(content, **_keywords(options)))


@lru_cache(maxsize=8)
def _compared(screening: Screening, columns: tuple[str, ...], keep_codes: bool) -> Selection[GaussianMixture]:
    X = screening.measurements(columns, keep_codes=keep_codes)
    return select(GaussianMixture, X, COUNTS, covariance_type=KINDS, warn=False)


def _keywords(options: str) -> dict[str, Any]:
    """Options for `read_table`, typed as its messages spell them."""
    known = read_table.__kwdefaults__ or {}
    try:
        call: Any = ast.parse(f"read({options})", mode="eval").body
        keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        if not call.args and keywords.keys() <= known.keys():
            return keywords
    except (SyntaxError, ValueError, AttributeError):
        pass
    raise ValueError(f"Write the options like decimal=',', skip=[2]. They are {', '.join(known)}.")


class OwnData(Lab):
    """Nothing is fitted until a view needs it, so the columns of a large file can be chosen without waiting."""

    size = (10, 5.4)
    alt = "A pair plot of a table's columns, with each row coloured by its group."

    def __init__(self) -> None:
        super().__init__()
        self.file = self.add(Transfer(File(MESSY_WINE.name, MESSY_WINE.read_bytes())), self._new_file)
        options = w.Text(description="Options", placeholder="only if a message asks", continuous_update=False)
        self.options = self.add(options, self._read)
        self.codes = self.add(switch("Treat codes as missing", True))
        self.columns = self.add(Checklist(), self._show_columns)
        self.view = self.add(w.ToggleButtons(options=VIEWS, style={"button_width": "auto"}))
        self.n_components = self.add(choice("K", [BEST, *COUNTS]), self._show_fit)
        self.covariance = self.add(choice("Covariance", [BEST, *KINDS]), self._show_fit)
        self.results = self.add(button("Download the results", "download"), self._download_results)
        self.model = self.add(button("Download the model", "download"), self._download_model)
        self._analysed: tuple[Hashable, Analysis] | None = None
        self._read()
        self.show(
            [self.file, self.options, self.codes],
            [self.columns],
            [self.view, self.n_components, self.covariance],
        )
        self.widget.children += (w.HBox([self.results, self.model]).add_class("em-row"),)

    def compute(self) -> None:
        self.problem = self._unread
        if self.screening:
            try:
                self.X = self.screening.measurements(self.columns.value, keep_codes=not self.codes.value)
                self.caption = self._caption(self.screening)
            except ValueError as error:
                self.problem = f"This view cannot be shown.\n{error}"
            except KeyboardInterrupt:
                self.problem = "Stopped.\nTick fewer columns, or upload a sample of the rows."
        self.results.disabled = self.model.disabled = not self.columns.value

    def scene(self) -> Hashable:
        """The pair plot's many axes are slow to make, so they serve every fit to as many columns."""
        return self.problem or (self.view.value, self._n_pair_columns() or self._settings())

    def backdrop(self) -> None:
        if self.problem or not self.screening:
            self.figure.text(0.5, 0.5, "See the message below.", ha="center", fontsize=16)
        elif self.view.value == COLUMNS:
            pictures.histograms(self.figure, self.screening.table, self.X)
        elif self.view.value == PAIRS:
            pictures.pair_axes(self.figure, self._n_pair_columns())
        elif self.view.value == ROWS:
            pictures.doubts(self.figure, self.analysis(), self.screening.row_names)
        else:
            (pictures.models if self.view.value == MODELS else pictures.intervals)(self.figure, self.analysis())

    def variant(self) -> Hashable:
        return self.problem or self._settings()

    def adjust(self) -> None:
        if not self.problem and self.view.value == PAIRS:
            pictures.pairs(self.figure, self.analysis())

    def draw(self) -> str:
        return self.problem or self.caption

    def pose(self) -> dict[Any, Any]:
        return {self.view: PAIRS}

    def analysis(self) -> Analysis:
        """The fit that the controls describe."""
        assert self.screening
        if not self._analysed or self._analysed[0] != self._settings():
            self._announce(f"Comparing models on {len(self.X):,} rows")
            comparison = _compared(self.screening, self.columns.value, not self.codes.value)
            count, kind = (None if menu.value == BEST else menu.value for menu in (self.n_components, self.covariance))
            self._analysed = self._settings(), Analysis(self.screening.table, self.X, comparison, count, kind)
        return self._analysed[1]

    def _n_pair_columns(self) -> int:
        return min(self.X.shape[1], pictures.MOST_COLUMNS) if self.view.value == PAIRS else 0

    def _settings(self) -> Hashable:
        return self.screening, self.columns.value, self.codes.value, self.n_components.value, self.covariance.value

    def _caption(self, screening: Screening) -> str:
        if self.view.value == COLUMNS:
            n_rows, n_columns = screening.table.shape
            more = f" The first {pictures.MOST_HISTOGRAMS} are drawn." * (self.X.shape[1] > pictures.MOST_HISTOGRAMS)
            return (
                f"{self.file.value.name}: {n_rows:,} rows, with {self.X.shape[1]} of {n_columns} columns ticked.\n"
                f"{screening.table.attrs['reading']}{more} When the ticks are right, press {MODELS}."
            )
        analysis = self.analysis()
        if self.view.value == INTERVALS:
            self._announce_resampling(analysis)
            usable = len(analysis.intervals.models)
            return f"The groups, with 95% intervals from {usable:,} refits.\n{method(analysis)}"
        if self.view.value == ROWS:
            return (
                f"{len(analysis.unsure):,} of {len(analysis.fitted):,} rows are unsure.\n"
                f"That is, no group has a responsibility of {SURE} or more for them. The download lists every row."
            )
        more = self.view.value == PAIRS and self.X.shape[1] > pictures.MOST_COLUMNS
        return f"{analysis}" + f"\nThese {pictures.MOST_COLUMNS} columns separate the groups best." * more

    def _announce(self, work: str) -> None:
        self.picture.caption = f"{work}…\nA large table can take minutes. To give up, choose Kernel ▸ Interrupt Kernel."

    def _announce_resampling(self, analysis: Analysis) -> None:
        self._announce(f"Refitting to {analysis.n_resamples:,} resamples")

    def _read(self) -> None:
        name, content = self.file.value
        self.screening: Screening | None = None
        self._unread = ""
        if content is None:
            self._unread = (
                f"{name} is too large to upload here.\nThe limit is {MOST_UPLOAD_BYTES / 1e6:g} MB. Save fewer rows "
                "or columns, or drag it into JupyterLab's file list and use emlib.read_table."
            )
        else:
            try:
                self.screening = _screened(content, self.options.value)
            except (ValueError, TypeError) as error:
                self._unread = f"{name} was not read.\n{error} Type any option in the Options box, and press Enter."
        findings = self.screening.findings if self.screening else {}
        with self.columns.hold_sync():
            self.columns.rows = [[name, kind, remark] for name, (kind, remark, _) in findings.items()]
            self.columns.options = self.screening.numeric if self.screening else []
            self.columns.value = tuple(self.screening.suggested if self.screening else ())
        self._show_columns()

    def _new_file(self) -> None:
        self.options.value, self.codes.value = "", True
        self.n_components.value = self.covariance.value = BEST
        self._read()

    def _show_columns(self) -> None:
        self.view.value = COLUMNS

    def _show_fit(self) -> None:
        if self.view.value == COLUMNS:
            self.view.value = PAIRS

    def _download_results(self) -> None:
        self._announce_resampling(analysis := self.analysis())
        self.file.download(f"{Path(self.file.value.name).stem}_groups.xlsx", workbook(analysis))

    def _download_model(self) -> None:
        self.file.download(f"{Path(self.file.value.name).stem}_model.json", to_json(self.analysis().model).encode())
