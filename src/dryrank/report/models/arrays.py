"""Draw an array beat by beat."""

from collections.abc import Sequence
from html import escape

from dryrank.models.arrays.cells import Frame
from dryrank.models.arrays.wiring import Grid

WIDTH, MARGIN, CAPTION, LINE, CELL_WIDTH = 860, 22, 20, 12, 46
BUSY, IDLE = 'fill="#3580c9"', 'fill="#83898f" opacity=".2"'
MOST_ACROSS = 16


def beats_picture(grid: Grid, frames: Sequence[Frame]) -> str:
    """SVG with a small array for each beat: a cell at work is filled, and shows its registers."""
    columns = min(grid.shape[-1], MOST_ACROSS) if len(grid.shape) == 1 else grid.shape[-1]
    rows = -(-grid.cells // columns)
    cell_height = LINE * len(frames[0].registers) + 8
    # Half a cell of shear puts the diagonal neighbours of a hexagonal grid side by side.
    shear = CELL_WIDTH / 2 if grid.kind == "hex" else 0
    width = columns * CELL_WIDTH + shear * (rows - 1) + MARGIN
    height = rows * cell_height + CAPTION + MARGIN / 2
    across = max(1, min(len(frames), int(WIDTH // width)))
    marks = []
    for beat, frame in enumerate(frames):
        left, top = beat % across * width, beat // across * height
        marks.append(f'<text x="{left}" y="{top + 13}" fill="#83898f">beat {beat + 1}</text>')
        for cell in range(grid.cells):
            row, column = divmod(cell, columns)
            x = left + column * CELL_WIDTH + shear * (rows - 1 - row)
            marks.append(_cell(frame, cell, x, top + CAPTION + row * cell_height, cell_height))
    size = across * width, -(-len(frames) // across) * height
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size[0]} {size[1]}" '
        f'width="{size[0]}" role="img" aria-label="The array, beat by beat" '
        f'font-family="sans-serif" font-size="10">{"".join(marks)}</svg>'
    )


def _cell(frame: Frame, cell: int, x: float, y: float, height: float) -> str:
    paint, ink = (BUSY, "#fff") if frame.busy[cell] else (IDLE, "#7a8087")
    box = f'<rect x="{x}" y="{y}" width="{CELL_WIDTH - 2}" height="{height - 2}" rx="3" {paint}/>'
    for line, (name, values) in enumerate(frame.registers.items(), 1):
        if (value := values[cell]) is not None:
            text = f"{name[:2]} {value:.3g}" if isinstance(value, float) else f"{name[:2]} {value}"
            text = escape(text if len(text) <= 8 else text[:7] + "…")
            box += f'<text x="{x + 3}" y="{y + line * LINE}" fill="{ink}">{text}</text>'
    return box
