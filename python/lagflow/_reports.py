"""What checks and stability analyses found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ._errors import SolveError
from ._figure import Figure
from ._result import Result
from ._steps import given

if TYPE_CHECKING:
    from ._model import Model


@dataclass(frozen=True, repr=False)
class Report:
    """Something that prints as the command reports it."""

    text: str

    def __repr__(self) -> str:
        return self.text.rstrip()


class Threshold(NamedTuple):
    """The value of one parameter at which a property first fails, `above` it or else below."""

    parameter: str
    value: float
    above: bool


@dataclass(frozen=True)
class Counterexample:
    """A case in which a property fails.

    Attributes:
        parameters: Every parameter that was drawn, with its value.
        seed: The seed of the random numbers.
        time, value: When it fails, and the value then, which is infinite for a divergence.
        account: What happens, in words.
    """

    parameters: dict[str, float]
    seed: int
    time: float
    value: float
    account: str
    _model: Model = field(repr=False, compare=False)
    _outputs: dict[str, Any] = field(repr=False)

    @classmethod
    def _of(cls, fields: dict[str, Any], model: Model) -> Counterexample:
        changed = dict(setting.split("=", 1) for setting in fields.pop("settings"))
        replay = model._with(changed, given(seed=fields["seed"], until=fields.pop("until")))
        outputs = {name: fields.pop(name) for name in ("runs", "show")}
        return cls(**fields, _model=replay, _outputs=outputs)

    def run(self) -> Result:
        """The run that shows the failure, as far as it gets."""
        try:
            return self._model.run(**self._outputs)
        except SolveError as error:
            if not error.result:
                raise
            return error.result


@dataclass(frozen=True, repr=False)
class Finding(Report):
    """What became of one property.

    Attributes:
        cases: How many were tried.
        remark: Why it is undecided, or the longest settling time.
        thresholds: Where each parameter alone makes it fail, with the others at their defaults.
    """

    property: str
    verdict: Literal["proved", "held", "undecided", "violated"]
    cases: int
    remark: str | None
    counterexample: Counterexample | None
    thresholds: list[Threshold]

    @classmethod
    def _of(cls, fields: dict[str, Any], model: Model) -> Finding:
        found = fields.pop("counterexample")
        thresholds = [Threshold(**threshold) for threshold in fields.pop("thresholds")]
        counterexample = None if found is None else Counterexample._of(found, model)
        return cls(**fields, counterexample=counterexample, thresholds=thresholds)


@dataclass(frozen=True, repr=False)
class Check(Report):
    """The verdicts of `Model.check`. It is true if it holds, so a test can `assert` it.

    Attributes:
        holds: Whether every property is proved or held.
        findings: One for each property, in order.
        accuracy: The largest relative error of a solve at the default parameters.
    """

    holds: bool
    findings: list[Finding]
    accuracy: float | None

    @classmethod
    def _of(cls, fields: dict[str, Any], model: Model) -> Check:
        findings = [Finding._of(finding, model) for finding in fields.pop("findings")]
        return cls(**fields, findings=findings)

    def __bool__(self) -> bool:
        return self.holds


@dataclass(frozen=True, repr=False)
class Stability(Report):
    """A steady state and its stability.

    Attributes:
        equilibrium: The steady value of each state.
        stable: Whether every small disturbance dies away, but for a change of a conserved total.
        marginal: Whether the rightmost root is on the axis, so that the roots cannot decide.
        roots, multiplicities: The rightmost roots in the upper half-plane, rightmost first.
        conserved: The number of conserved totals. Their roots at zero are not listed.
        period, damping: Those of the rightmost root.
        searched_to: The frequency above which roots may have been missed, if there is one.
    """

    equilibrium: dict[str, float]
    stable: bool
    marginal: bool
    roots: list[complex]
    multiplicities: list[int]
    conserved: int
    period: float | None
    damping: float | None
    searched_to: float | None

    def plot(self, *, size: str | None = None) -> Figure:
        """The roots in the complex plane."""
        parts = {"re": [root.real for root in self.roots], "im": [root.imag for root in self.roots]}
        return Result(parts).plot(size=size)


@dataclass(frozen=True, repr=False)
class Critical(Report):
    """The first loss of stability as a parameter rises.

    Attributes:
        value, frequency: The parameter there, and the angular frequency of the root that crosses.
            They are None if the steady state is stable throughout, or nowhere.
        first_stable: The first value that was tried at which it is stable.
    """

    parameter: str
    value: float | None
    frequency: float | None
    first_stable: float | None
