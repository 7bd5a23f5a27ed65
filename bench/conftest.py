"""Prints the table of budgets after a run."""


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    terminalreporter.section("budgets")
    terminalreporter.line(
        "| Case | Time (ms) | Reference | Speed | Budget |\n|---|---|---|---|---|"
    )
    for report in reports:
        for _, (case, reference, seconds, speed, least) in report.user_properties:
            cells = f"{case} | {1e3 * seconds:.3g} | {reference} | {speed:.3g}x | {least:.3g}x"
            terminalreporter.line(f"| {cells}{'' if report.passed else ' BREACHED'} |")
