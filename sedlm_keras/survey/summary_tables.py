"""The tables of a summary: counts and rates, and presence."""

from collections.abc import Iterator, Sequence
from datetime import date

from sedlm_keras.annotations.rows import format_table
from sedlm_keras.errors import SedlmError
from sedlm_keras.survey.effort import HOURS_PER_DAY, ClockHour
from sedlm_keras.survey.summary import Activity, SurveySummary

GROUP_COLUMNS = ("site", "date", "hour")
COUNT_COLUMNS = ("event_label", "event_count", "recorded_hours", "events_per_hour")
UNKNOWN = "unknown"
Groups = list[tuple[tuple[str | int, ...], Activity]]


def parse_group_columns(by: str | Sequence[str]) -> list[str]:
    """`by` has names of `GROUP_COLUMNS`, in a sequence or separated by commas."""
    names = [name.strip().lower() for name in (by.split(",") if isinstance(by, str) else by) if name.strip()]
    if unknown_names := [name for name in names if name not in GROUP_COLUMNS]:
        raise SedlmError(f"`by` takes any of {', '.join(GROUP_COLUMNS)}; received {unknown_names[0]!r}")
    return list(dict.fromkeys(names))


def list_groups(summary: SurveySummary, columns: Sequence[str]) -> Groups:
    """Returns the values of `columns` and the activity of each group with effort. Unknown times are sorted last."""

    def get_key(site: str, clock_hour: ClockHour) -> tuple[str | int, ...]:
        values: dict[str, str | int] = {"site": site, "date": UNKNOWN, "hour": UNKNOWN}
        if clock_hour is not None:
            values["date"] = date.fromordinal(clock_hour // HOURS_PER_DAY).isoformat()
            values["hour"] = clock_hour % HOURS_PER_DAY
        return tuple(values[column] for column in columns)

    groups = summary.group_activity(get_key)
    return sorted(groups.items(), key=lambda group: [(isinstance(value, str), value) for value in group[0]])


def _format_prefix(values: Sequence[object]) -> str:
    """The cells of `values`, each followed by a comma. Text is escaped once here, and reused for many rows."""
    return format_table([[*values, 0]], ",").removesuffix("0\n")


def generate_count_lines(groups: Groups, columns: Sequence[str], labels: Sequence[str]) -> Iterator[str]:
    """Yields the lines of counts.csv: one for each group and label."""
    yield format_table([[*columns, *COUNT_COLUMNS]], ",")
    label_prefixes = {label: _format_prefix([label]) for label in labels}
    for values, activity in groups:
        group_prefix = _format_prefix(values)
        hours = f"{activity.hours:.10g}"
        for label, label_prefix in label_prefixes.items():
            count = activity.event_counts.get(label, 0)
            rate = f"{activity.compute_rate(label):.10g}" if count else "0"
            yield f"{group_prefix}{label_prefix}{count},{hours},{rate}\n"


def generate_presence_lines(groups: Groups, columns: Sequence[str], labels: Sequence[str]) -> Iterator[str]:
    """Yields the lines of presence.csv: one for each group, with a column of 0 or 1 for each label."""
    yield format_table(
        [[*columns, *(f"{label} (event_label)" if label in columns else label for label in labels)]], ","
    )
    for values, activity in groups:
        flags = ",".join(["1" if label in activity.event_counts else "0" for label in labels])
        yield f"{_format_prefix(values)}{flags}".removesuffix(",") + "\n"
