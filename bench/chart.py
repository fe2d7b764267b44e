"""The README's chart."""

from pathlib import Path


def draw(path: Path, bars: list[tuple[str, str, float]], threads: int) -> None:
    """Each bar is a model, its fastest peer, and that peer's time over ingot's."""
    import matplotlib
    from matplotlib.figure import Figure

    # Text as text and fixed ids keep the file small, and its changes readable.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ingot", "font.size": 9}):
        figure = Figure(figsize=(7, 0.7 + 0.24 * len(bars)), layout="constrained")
        axes = figure.add_subplot()
        names, _, ratios = zip(*bars, strict=True)
        drawn = axes.barh(names, ratios, color=["#2a6f97" if ratio >= 1 else "#c8553d" for ratio in ratios])
        labels = [f"{ratio:.2f}, against {peer}" for _, peer, ratio in bars]
        axes.bar_label(drawn, labels, padding=4, bbox={"color": "white", "pad": 0})
        axes.axvline(1, color="0.3", linewidth=0.8)
        axes.set_xlim(0, 1.45 * max(*ratios, 1))
        axes.set_ylim(len(bars) - 0.4, -0.6)
        counted = "one thread" if threads == 1 else f"{threads} threads"
        axes.set_xlabel(f"the fastest peer's time over ingot's, on {counted}")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, metadata={"Date": None})
