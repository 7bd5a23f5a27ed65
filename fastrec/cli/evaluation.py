"""`fastrec evaluate`: a model's answers beside the truth."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fastrec.cli.answering import Run
from fastrec.cli.feeds import Feed
from fastrec.cli.tables import Entry
from fastrec.cli.terminal import printable, say
from fastrec.geometry.poses import wrapped
from fastrec.locator import Locator
from fastrec.station.labels import composed, labels_of

_NOTHING = "(none)"
_WIDEST_MATRIX = 25  # labels; more are listed by pairs


class Outcome(NamedTuple):
    """An example, and the `Match` or `Identity` that answers it, if any does."""

    example: Entry
    answer: Any

    @property
    def found(self) -> str:
        """The answer's label as text."""
        return _NOTHING if self.answer is None else composed(self.answer.label)

    @property
    def right(self) -> bool:
        """Whether the label is right."""
        return self.answer is not None and self.found == self.example.label

    def errors(self) -> dict[str, float]:
        """The errors that both sides give the means to measure."""
        (_, _, pose, viewpoint, _, tilt), answer, errors = self.example, self.answer, {}
        if self.right and pose and hasattr(answer, "x"):
            errors["position (px)"] = math.dist(pose[:2], (answer.x, answer.y))
            errors["angle (deg)"] = abs(wrapped(answer.angle - pose[2]))
        if self.right and tilt is not None and hasattr(answer, "tilt"):
            errors["tilt (deg)"] = abs(answer.tilt - tilt)
        if self.right and viewpoint is not None and answer.viewpoint is not None:
            errors["viewpoint (deg)"] = abs(wrapped(answer.viewpoint - viewpoint))
        return errors


def evaluate(estimator: Any, truth: dict[str, list[Entry]], options: dict, n_worst: int) -> int:
    """Print the report on each file's examples; returns the number of files that were bad."""
    outcomes, n_matches = [], 0
    if not (locating := isinstance(estimator, Locator)) and options:
        raise ValueError("a recognizer takes no search options, such as --min-score")
    run = Run(estimator, Feed.of_images(list(truth)), options, [])
    listed = {each.label for examples in truth.values() for each in examples if each.label}
    if strangers := sorted(listed - set(labels_of(estimator))):
        say(f"warning: the model has no label {', '.join(map(repr, strangers[:5]))}")
    for frame, answer in run.answers():
        if not isinstance(answer, Exception):
            shown, found = [each for each in truth[frame.file] if each.label], answer.results
            outcomes += paired(shown, found) if locating else [Outcome(e, found[0]) for e in shown]
            n_matches += len(found)
    if outcomes:
        report(outcomes, n_worst)
    if locating:
        n_extra = n_matches - sum(each.answer is not None for each in outcomes)
        print(f"\nMatches beyond the listed objects: {n_extra}")
    return run.n_bad


def paired(examples: list[Entry], matches: list[Any]) -> list[Outcome]:
    """Give each object of one image the nearest match on it or, with no pose, one of its label."""

    def cost(example: Entry, match: Any) -> float:
        if example.pose is None:
            return 1e6 * (1 + (composed(match.label) != example.label)) - match.score
        distance = math.dist(example.pose[:2], (match.x, match.y))
        return distance if distance < min(match.view.shape) * match.scale / 4 else math.inf

    costs = sorted(
        (cost(e, m), i, j) for i, e in enumerate(examples) for j, m in enumerate(matches)
    )
    answers: dict[int, int] = {}
    for value, example, match in costs:
        if value < math.inf and example not in answers and match not in answers.values():
            answers[example] = match
    return [
        Outcome(e, matches[answers[n]] if n in answers else None) for n, e in enumerate(examples)
    ]


def report(outcomes: list[Outcome], n_worst: int) -> None:
    """Print accuracy, errors, confusions and the worst cases."""
    right = sum(each.right for each in outcomes)
    print(f"Accuracy: {100 * right / len(outcomes):.1f} % ({right} of {len(outcomes)})")
    if unknown := [each.right for each in outcomes if not getattr(each.answer, "known", True)]:
        print(f"Not known: {len(unknown)}, of which {sum(unknown)} had the right label")
    elif hasattr(outcomes[0].answer, "known"):
        print("Not known: 0")
    errors: dict[str, list[float]] = {}
    for each in outcomes:
        for name, value in each.errors().items():
            errors.setdefault(name, []).append(value)
    if errors:
        rows = [
            [name, *(f"{v:.3f}" for v in (np.median(e), np.sqrt(np.mean(np.square(e))), max(e)))]
            for name, e in errors.items()
        ]
        _print("Errors where the label is right", ["", "median", "RMS", "largest"], rows)
    _print_confusions(Counter((each.example.label, each.found) for each in outcomes))

    def badness(each: Outcome) -> tuple[bool, float, float]:
        return not each.right, sum(each.errors().values()), -getattr(each.answer, "score", 0)

    rows = [
        [
            each.example.file,
            each.example.label,
            each.found,
            f"{each.answer.score:.3f}" if each.answer else "-",
            ", ".join(f"{name} {value:.2f}" for name, value in each.errors().items()),
        ]
        for each in sorted(outcomes, key=badness, reverse=True)[:n_worst]
    ]
    _print("Worst cases", ["file", "true", "found", "score", "errors"], rows)


def _print_confusions(counts: Counter[tuple[str, str]]) -> None:
    truths = list(dict.fromkeys(true for true, _ in counts))
    labels = list(dict.fromkeys([*truths, *(found for _, found in counts)]))
    if len(labels) > _WIDEST_MATRIX:
        wrong = [[a, b, str(count)] for (a, b), count in counts.most_common() if a != b]
        _print("Confusions", ["true", "found", "count"], wrong)
    else:
        rows = [[true, *(str(counts[true, found] or ".") for found in labels)] for true in truths]
        _print("Confusion matrix (true label down, found label across)", ["", *labels], rows)


def _print(title: str, header: list[str], rows: list[list[str]]) -> None:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for name in header:
        table.add_column(Text(printable(name)))
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    print(f"\n{title}")
    Console(width=10_000).print(table)
