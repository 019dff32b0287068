"""A history as one HTML file, with a plot for each requirement. It needs no network or scripts."""

from evaldsl.base.history import History
from evaldsl.render import history_plot, trends
from evaldsl.render.html import render_template
from evaldsl.version import __version__


def history_html(history: History) -> str:
    return render_template(
        "history.html", history=history, trends=trends, plots=history_plot, version=__version__
    )
