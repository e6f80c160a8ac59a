"""The summary page of a survey. Its size is bounded, whatever the numbers of labels, sites and dates."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sedlm_keras.report.rendering import render_template
from sedlm_keras.survey.effort import HOURS_PER_DAY
from sedlm_keras.survey.summary import Activity, SurveySummary

MAX_PLOTTED_LABEL_COUNT = 12
MAX_LISTED_LABEL_COUNT = 300
MAX_SITE_COUNT = 50
MAX_SITE_LABEL_COUNT = 18
MAX_DATE_BIN_COUNT = 100


class Period(NamedTuple):
    """A length of the bins of dates. `get_index` numbers the bins consecutively."""

    name: str
    get_index: Callable[[date], int]
    format_index: Callable[[int], str]


PERIODS = (
    Period("day", date.toordinal, lambda index: str(date.fromordinal(index))),
    Period(
        "week from Monday", lambda day: (day.toordinal() - 1) // 7, lambda index: str(date.fromordinal(7 * index + 1))
    ),
    Period("month", lambda day: 12 * day.year + day.month - 1, lambda index: f"{index // 12}-{index % 12 + 1:02}"),
    Period("year", lambda day: day.year, str),
)


@dataclass(frozen=True)
class ActivitySeries:
    """The bins of a bar chart. A bin without effort is None."""

    names: list[str]
    bins: list[Activity | None]

    def list_rates(self, label: str | None = None) -> list[float | None]:
        return [activity.compute_rate(label) if activity else None for activity in self.bins]

    def list_hours(self) -> list[float | None]:
        return [activity.hours if activity else None for activity in self.bins]


def render_survey_page(summary: SurveySummary, survey_name: str) -> str:
    """Returns the HTML of the page. `survey_name` is its heading."""
    total = summary.total
    labels = sorted(summary.labels, key=lambda label: -total.event_counts[label])
    sites = summary.group_activity(lambda site, _: site)
    shown_sites = sorted(sorted(sites, key=lambda site: -sites[site].event_counts.total())[:MAX_SITE_COUNT])
    site_labels = labels[:MAX_SITE_LABEL_COUNT]
    by_hour = summary.group_activity(lambda _, hour: None if hour is None else hour % HOURS_PER_DAY)
    by_ordinal = summary.group_activity(lambda _, hour: None if hour is None else hour // HOURS_PER_DAY)
    by_date = {date.fromordinal(ordinal): activity for ordinal, activity in by_ordinal.items() if ordinal is not None}
    period_name, date_series = bin_dates(by_date)
    hours = range(HOURS_PER_DAY)
    return render_template(
        "survey_page.html",
        survey_name=survey_name,
        summary=summary,
        total=total,
        warnings=summary.list_warnings(),
        labels=labels,
        plotted_labels=labels[:MAX_PLOTTED_LABEL_COUNT],
        max_listed_label_count=MAX_LISTED_LABEL_COUNT,
        sites=sites,
        shown_sites=shown_sites,
        site_labels=site_labels,
        site_counts=_count_groups_with_label(sites.values()),
        max_site_rates={
            label: max((sites[site].compute_rate(label) for site in shown_sites), default=0)
            for label in (None, *site_labels)
        },
        dates=sorted(by_date),
        date_counts=_count_groups_with_label(by_date.values()),
        diel_series=ActivitySeries([f"{hour}h" for hour in hours], list(map(by_hour.get, hours))),
        date_series=date_series,
        period_name=period_name,
    )


def _count_groups_with_label(groups: Iterable[Activity]) -> Counter[str]:
    return Counter(label for activity in groups for label in activity.event_counts)


def bin_dates(by_date: dict[date, Activity]) -> tuple[str, ActivitySeries]:
    """Returns the name and the series of the shortest period that needs at most `MAX_DATE_BIN_COUNT` bins.

    Each gap takes one bin, so that a recorder whose clock was reset to 1970 does not compress the other dates.
    """
    for period in PERIODS:
        bins: dict[int, Activity] = {}
        for day, activity in by_date.items():
            bins.setdefault(period.get_index(day), Activity()).add_activity(activity)
        indices = sorted({*bins, *(index + 1 for index in bins)})[:-1]
        if len(indices) <= MAX_DATE_BIN_COUNT:
            break
    names = [period.format_index(index) if index in bins else "" for index in indices]
    return period.name, ActivitySeries(names, list(map(bins.get, indices)))
