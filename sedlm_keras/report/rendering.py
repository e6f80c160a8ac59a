"""Rendering of the HTML templates. Charts are inline SVG, which takes far less time per class than Matplotlib."""

import math
from typing import Any

import jinja2

AXIS_MANTISSAS = (1, 2, 3, 4, 5, 6, 8, 10)


def render_template(name: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"axis_limit": compute_axis_limit, "number": format_number}
    return environment.get_template(name).render(context)


def compute_axis_limit(max_value: float) -> float:
    """The lowest round number that is at least `max_value`, and above 0."""
    if max_value <= 0:
        return 1
    magnitude = 10 ** math.floor(math.log10(max_value))
    return next((mantissa for mantissa in AXIS_MANTISSAS if mantissa * magnitude >= max_value), 10) * magnitude


def format_number(value: float) -> str:
    """Three significant digits, or all digits before the decimal point."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
