"""Draws the results of costs.py against their targets."""

import statistics

from matplotlib import pyplot


def draw(results, path):
    """A result is a label, the measured ratios and the target."""
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "costs", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(9, 1 + 0.3 * len(results)), layout="constrained")
    labels = []
    for row, (label, ratios, target) in enumerate(results):
        median = statistics.median(ratios)
        spread = [[(median - min(ratios)) / target], [(max(ratios) - median) / target]]
        colour = "tab:blue" if median <= target else "tab:orange"
        axes.barh(row, median / target, xerr=spread, color=colour, height=0.6, ecolor="dimgrey")
        labels.append(f"{label}: {median:.3g} of {target}")
    axes.set_yticks(range(len(results)), labels)
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("Measured over target: median and range. Left of the line is met")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
