"""`fastrec locate` and `fastrec recognize`."""

import collections
import functools
from collections.abc import Iterable, Iterator, Sized
from pathlib import Path
from typing import Any

import fastrec
from fastrec.cli.feeds import Feed, Frame
from fastrec.cli.output import Format, printer
from fastrec.cli.pictures import OverlayFolder
from fastrec.cli.terminal import complain, message_of, say, tracked
from fastrec.parallel.batches import stream
from fastrec.searches.settings import to_save
from fastrec.station.answering import Answer, answer, warm_up
from fastrec.station.labels import labels_of
from fastrec.station.rows import columns_for, kind_of, row_of
from fastrec.station.verdicts import Expectation, failures

BAD_IMAGE, FAILED_FRAME = 1, 3  # exit statuses


def load_kind(path: Path, kind: str) -> Any:
    """The model in a file, which must be of this kind."""
    estimator = fastrec.load(path)
    if (found := kind_of(estimator)) != kind:
        command = "locate" if found == "locator" else "recognize"
        raise ValueError(
            f"{path} is a {found}: use 'fastrec {command}', or train with --kind {kind}"
        )
    return estimator


class Run:
    """A model over a feed. Bad frames are named and counted, and the rest are done."""

    def __init__(
        self, estimator: Any, feed: Feed, options: dict[str, Any], expected: list[str]
    ) -> None:
        to_save(options)  # a bad option is no fault of a frame's
        self._estimator, self._feed, self._options = estimator, feed, options
        self._expectations = [Expectation.parsed(each, estimator) for each in expected]
        self.n_bad = self.n_failed = 0

    def answers(self, is_drawn: bool = False) -> Iterator[tuple[Frame, Answer | Exception]]:
        """Each frame, less its image, with its answer or its fault."""
        work = functools.partial(answer, self._estimator, is_drawn=is_drawn, **self._options)
        frames, asked = self._feed.frames, collections.deque[Frame]()

        def image_of(frame: Frame) -> Any:
            asked.append(frame._replace(image=None))
            return frame.image

        images: Iterable[Any] = map(image_of, frames)
        if self._feed.is_live:
            warm_up(self._estimator, is_drawn, **self._options)
            say("Ready.")
            results: Iterable[Any] = (
                e for image in images for e in stream(work, [image], "return")
            )
        else:
            total = len(frames) if isinstance(frames, Sized) else None
            results = tracked(
                stream(work, list(images) if total else images, "return"), "Reading", total
            )
        for result in results:
            frame = asked.popleft()
            if isinstance(result, Exception):
                complain(result, str(Path(frame.file)).removeprefix("../"))
                self.n_bad += 1
            yield frame, result

    def report(self, form: Format, overlays: Path | None, model: Path) -> int:
        """Print a row for each result, draw any overlays, and return the exit status."""
        feed, columns = self._feed, columns_for(self._estimator)
        folder = overlays and OverlayFolder(overlays, feed.files, model)
        extras = ["frame", "count"] * feed.is_numbered + ["verdict"] * bool(self._expectations)
        extras += ["error"] * feed.is_live
        print_row = printer(
            form, ["file", *columns, *extras], feed.files, labels_of(self._estimator)
        )
        facts: dict[str, Any]
        for frame, outcome in self.answers(is_drawn=bool(folder)):
            if isinstance(outcome, Exception):
                results, facts = [], {"verdict": "fail", "error": message_of(outcome)}
            else:
                results, facts = outcome.results, self._judged(frame, outcome.results)
                if folder and outcome.picture:
                    folder.write(frame.file, frame.number, outcome.picture)
            facts |= {"frame": frame.number, "count": len(results)}
            if feed.is_live or "error" not in facts:  # whoever feeds it waits for a row
                for result in results or [None]:
                    rest = {name: facts.get(name) for name in extras}
                    print_row({"file": frame.file} | row_of(result, columns) | rest)
        return BAD_IMAGE if self.n_bad else FAILED_FRAME if self.n_failed else 0

    def _judged(self, frame: Frame, matches: list[Any]) -> dict[str, Any]:
        if reasons := failures(self._expectations, matches):
            name = frame.file if frame.number is None else f"{frame.file}, frame {frame.number}"
            say(f"fail: {name}: {'; '.join(reasons)}")
            self.n_failed += 1
        return {"verdict": "fail" if reasons else "pass"}
