"""The survey's tables."""

import re
import tempfile
from pathlib import Path

from fastrec.cli.warmup import compile_everything
from tools import survey
from tools.reporting import Report, parser_for
from tools.survey import calls, fronts
from tools.survey.measuring import HEADER, row_of

GROUPS = {
    "Locating": calls.locating,
    "Recognising": calls.recognising,
    "Models": calls.models,
    "Hidden Markov models": calls.markov_models,
    "Calibration, frames and pictures": calls.the_rest,
    "Commands": fronts.commands,
    "Requests": fronts.requests,
}


def main():
    parser = parser_for(survey.__doc__)
    parser.add_argument("--only", default="", help="a pattern that a group or a call must hold")
    parser.add_argument("--quick", action="store_true", help="each call once, at its least size")
    args = parser.parse_args()
    report = Report(args.output, "survey", survey.__doc__)
    if not args.quick:
        compile_everything()
    with tempfile.TemporaryDirectory() as folder:
        for title, cases in GROUPS.items():
            chosen = (e for e in cases(Path(folder)) if re.search(args.only, f"{title}: {e.name}"))
            if rows := [row_of(each, args.quick) for each in chosen]:
                report.table(title, HEADER, rows)


if __name__ == "__main__":
    main()
