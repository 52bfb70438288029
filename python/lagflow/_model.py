"""A model, and what can be asked of it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from . import _native, _steps, _toml
from ._errors import InputError, Note, SweepWarning
from ._recipe import Recipe
from ._reports import Check, Critical, Stability
from ._result import Result
from ._steps import (
    Measures,
    Packed,
    Parameters,
    Path,
    Step,
    Texts,
    Value,
    each,
    given,
    outputs,
    parted,
    plain,
    refusal,
)

# How many kinds of run stay compiled, for each model.
KEPT = 16


def load(source: Path) -> Model:
    """The model or scenario in a file, or built in under a name. Several lines are parsed."""
    return Model(os.fspath(source), is_text=isinstance(source, str) and "\n" in source)


def parse(text: str) -> Model:
    """The model or scenario in a text. File names in it are relative to the working directory."""
    return Model(text, is_text=True)


def models() -> dict[str, str]:
    """The name of each built-in model and scenario, with a line about it."""
    return dict(_native.built_in())


class Model:
    """What `load` and `parse` give. It never changes, and threads may share it.

    Every method takes parameters as keywords: `tau=3`, `τ=3`, `lambda_=0.2`, `G="ring(8)"`. Names
    that cannot be keywords go in a dict, which comes first: `{"c[2]": 0.01}`. A value is a number,
    a formula or other text, or an array with a number for each member of a family. In a sweep, an
    array is the values to try. A scenario's keys go in the dict: `{"policy.name": "pcddb"}`.

    Every method also takes these options of the command line:
        until: The end time.
        from_: The time at which rows, measures and checks begin.
        mode: "fluid", or "exact" to fire transitions one at a time.
        seed: Chooses the random numbers. The default is 1.
        rtol, atol: The tolerances. The default `rtol` is 1e-7.
        method: "auto", "taylor", "tsit5", "dop853" or "radau".
        threads: The default is all cores. It never changes a result.
    """

    def __init__(self, source: str, *, is_text: bool) -> None:
        self._source, self._is_text = source, is_text
        self._base = _native.Study.parse(source) if is_text else _native.Study.load(source)
        self._is_scenario = self._base.is_scenario
        self._settings: dict[str, Step] = {}
        self._options: list[Step] = []
        self._prepared = lru_cache(KEPT)(self._prepare)

    @property
    def text(self) -> str:
        """The text that the model was read from."""
        return self._base.text

    def set(self, parameters: Parameters = None, /, **keywords: Value) -> Model:
        """A copy with other defaults, for parameters or for the options that all methods take."""
        values, options = parted(parameters, keywords)
        self._study(values, options)
        return self._with(values, options)

    def run(
        self,
        parameters: Parameters = None,
        /,
        *,
        at: Value = None,
        every: float | None = None,
        show: Texts = None,
        measure: Measures = None,
        runs: int | None = None,
        **keywords: Value,
    ) -> Result:
        """Solves or simulates once. A call that differs from an earlier one only in its
        parameters' numbers compiles nothing, so it suits the inside of an optimiser.

        Args:
            at: Rising output times, the name of an event, or a CSV file of times.
            every: The interval between rows. Without this or `at`, there are 1,001 rows.
            show: The columns: "y,q", or a list. The default is every state and `let`.
            measure: Numbers in place of rows: "low=min(y)", a list, or {"low": "min(y)"}.
            runs: Makes an ensemble of so many runs, and gives its statistics.

        Raises:
            InputError: Before anything is solved.
            SolveError: With the rows up to the failure as its `result`.
        """
        values, options = parted(parameters, keywords)
        options += outputs(at, every, show, measure)
        if runs is not None:
            options += given(runs=runs)
        # Times that are given as text may depend on a parameter, or on a file.
        if self._is_scenario or (at is not None and isinstance(at, (str, os.PathLike))):
            recipe = self._recipe(values, options)
            rows = completed(recipe.study().solve())
            return reported(rows, recipe)
        rows = completed(self._solve_compiled(values, options))
        return Result._of(rows, partial(self._recipe, values, options))

    def sweep(
        self,
        parameters: Parameters = None,
        /,
        *,
        measure: Measures = None,
        at: Value = None,
        every: float | None = None,
        show: Texts = None,
        runs: int | None = None,
        samples: int | None = None,
        **keywords: Value,
    ) -> Result:
        """Solves for many values of the parameters, on all cores.

        A parameter is varied if it is given a list, an array or a range: "0.1:2:20" is first, last
        and count, and "0.01:10:32:log" has equal ratios. Several make a grid, the last varying
        fastest. Points that fail get NaN, their cause as `status`, and a `SweepWarning`.

        Args:
            measure, at, every, show: As for `run`. With none, each point gives its last values.
            runs: Repeats each point, and gives means with their confidence intervals.
            samples: Draws so many Sobol points from the ranges and lists, in place of a grid.
        """
        values, options = parted(parameters, keywords)
        options += outputs(at, every, show, measure) + given(runs=runs, samples=samples)
        recipe = self._varied("sweep", values, options)
        return reported(recipe.study().solve(), recipe)

    def jobs(self, parameters: Parameters = None, /, **keywords: Value) -> Result:
        """A row for each job in one run of a scenario, in the order of arrival."""
        return Result._of(self._study(*parted(parameters, keywords)).jobs(), None)

    def check(
        self,
        parameters: Parameters = None,
        /,
        *,
        property: Texts = None,
        samples: int | None = None,
        **keywords: Value,
    ) -> Check:
        """Proves or tests the model's properties, over the ranges of the parameters not given.

        Args:
            property: Further properties, such as "always y <= S".
            samples: How many cases to draw. The default is 256.
        """
        values, options = parted(parameters, keywords)
        own = each("property", property) + given(samples=samples)
        fields = self._study(values, options + own).check()
        return Check._of(fields, self._with(values, options))

    def stability(self, parameters: Parameters = None, /, **keywords: Value) -> Stability:
        """The steady state of the fluid equations, and its rightmost characteristic roots."""
        return Stability(**self._study(*parted(parameters, keywords)).stability())

    def critical(self, name: str, parameters: Parameters = None, /, **keywords: Value) -> Critical:
        """The first loss of stability as a parameter rises.

        Args:
            name: A parameter that declares a range, such as "tau", or one with a range: "tau=0:8".
        """
        return Critical(**self._study(*parted(parameters, keywords)).critical(name))

    def stability_chart(
        self, parameters: Parameters = None, /, *, samples: int | None = None, **keywords: Value
    ) -> Result:
        """A `sweep` whose measures are the `growth` and the `frequency` of the rightmost root."""
        values, options = parted(parameters, keywords)
        recipe = self._varied("stability", values, options + given(samples=samples))
        return reported(recipe.study().stability_chart(), recipe)

    def _with(self, values: dict[str, Any], options: list[Step]) -> Model:
        model = object.__new__(Model)
        model.__dict__.update(
            self.__dict__,
            _settings=self._overridden(values),
            _options=self._options + options,
            _prepared=lru_cache(KEPT)(model._prepare),
        )
        return model

    def _overridden(self, values: dict[str, Any], *, may_vary: bool = False) -> dict[str, Step]:
        dialect = _toml if self._is_scenario else _steps
        step = dialect.variation if may_vary else dialect.setting
        kept = {name: old for name, old in self._settings.items() if name not in values}
        return kept | {name: step(name, value) for name, value in values.items()}

    def _study(self, values: dict[str, Any], options: Sequence[Step]) -> _native.Study:
        return self._recipe(values, options).study()

    def _recipe(self, values: dict[str, Any], options: Sequence[Step]) -> Recipe:
        return Recipe("run", self._base, self._ordered(self._overridden(values), options))

    def _varied(self, command: str, values: dict[str, Any], options: Sequence[Step]) -> Recipe:
        settings = self._overridden(values, may_vary=True)
        if not any(kind.startswith("vary") for kind, _ in settings.values()):
            raise refusal("nothing is varied", "give a parameter several values: tau=[1, 2, 3]")
        return Recipe(command, self._base, self._ordered(settings, options))

    def _ordered(
        self, settings: dict[str, Step], options: Sequence[Step], opened: Sequence[str] = ()
    ) -> list[Step]:
        for name in {option.partition("_")[0] for option, _ in options}:
            if name not in settings and name not in opened and self._declares(name):
                raise refusal(
                    f"`{name}` is both an option and a parameter of this model",
                    f'give the parameter as {{"{name}": …}}; the keyword is then the option',
                )
        latest = dict([*self._options, *options])
        times, start = latest.get("at_times"), latest.get("from_")
        listed = memoryview(times).cast("d") if isinstance(times, Packed) else ()
        if isinstance(start, (int, float)) and any(time < start for time in listed):
            raise refusal("a time in `at` is before `from_`", "leave it out, or leave out `from_`")
        # A range or an output time may be a formula of the parameters that are set.
        steps = sorted(settings.values(), key=lambda step: step[0].startswith("vary"))
        return [*steps, *self._options, *options]

    def _declares(self, name: str) -> bool:
        try:
            self._base.prepare([name], [])
        except InputError:
            return False
        return True

    def _solve_compiled(self, values: dict[str, Any], options: list[Step]) -> _native.Rows:
        """Also makes the `values` plain, so that later changes to an array leave them alone."""
        texts, families, members = [], [], b""
        names, numbers = [], []
        for name, value in values.items():
            if not isinstance(value, float):
                value = values[name] = plain(name, value)
                if isinstance(value, str):
                    texts.append((name, value))
                    continue
                if isinstance(value, Packed):
                    families.append((name, len(value) // 8))
                    members += value
                    continue
            names.append(name)
            numbers.append(value)
        prepared = self._prepared(tuple(texts), tuple(names), tuple(families), tuple(options))
        return prepared.solve(numbers, members)

    def _prepare(
        self,
        texts: tuple[tuple[str, str], ...],
        names: tuple[str, ...],
        families: tuple[tuple[str, int], ...],
        options: tuple[Step, ...],
    ) -> _native.Prepared:
        study = self._base.after(self._ordered(self._overridden(dict(texts)), options, names))
        return study.prepare(names, families)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._source, self._is_text, self.text, self._settings, self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        source, is_text, text, settings, options = state
        Model.__init__(self, source, is_text=is_text)
        if self.text != text:
            raise refusal(f"{source} has changed since it was loaded", "load it again")
        self._settings, self._options = settings, options

    def __repr__(self) -> str:
        name = "from text" if self._is_text else repr(self._source)
        changed = [*self._settings, *(option for option, _ in self._options)]
        return f"<lagflow.Model {name}{', setting ' * bool(changed)}{', '.join(changed)}>"


def completed(rows: _native.Rows) -> _native.Rows:
    """The rows of a run, unless it failed."""
    if (error := rows.error) is not None:
        error.result = Result._of(rows, None)
        raise error
    return rows


def reported(rows: _native.Rows, recipe: Recipe) -> Result:
    """The result, after a warning of anything that the command would have said about it."""
    for note in rows.notes:
        warnings.warn(note, Note, stacklevel=3)
    if rows.error is not None:
        report = rows.report
        warnings.warn(
            f"{report['failed']} of {report['points']} points failed, as `status` says. "
            f"The first is {report['first_failed']}:\n  {rows.error}",
            SweepWarning,
            stacklevel=3,
        )
    return Result._of(rows, lambda: recipe)
