"""Draw the README's table of headline ratios as docs/images/speed.svg."""

import math
import re
from html import escape
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LABELS, DECADE, ROW = 400, 300, 30


def main() -> None:
    readme = (ROOT / "README.md").read_text()
    bars = re.findall(
        r"^\| (.+?) \| .+? \| (.+?) \| ([\d.]+)\N{MULTIPLICATION SIGN} \|", readme, re.MULTILINE
    )
    height = ROW * (len(bars) + 1) + 10
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for power in range(2):
        x = LABELS + power * DECADE
        parts.append(f'<path d="M{x} 5V{height - ROW}" stroke="#ddd"/>')
        parts.append(
            f'<text x="{x}" y="{height - 12}" text-anchor="middle">{10**power}&#215;</text>'
        )
    for row, (work, peer, ratio) in enumerate(bars):
        y, width = 12 + row * ROW, round(math.log10(float(ratio)) * DECADE)
        label = f'{escape(work)} <tspan fill="#666">against {escape(peer)}</tspan>'
        parts.append(f'<text x="{LABELS - 10}" y="{y + 14}" text-anchor="end">{label}</text>')
        parts.append(f'<rect x="{LABELS}" y="{y}" width="{width}" height="18" fill="#2563eb"/>')
        parts.append(f'<text x="{LABELS + width + 6}" y="{y + 14}">{ratio}&#215;</text>')
    size = f'width="{LABELS + DECADE + 50}" height="{height}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    (ROOT / "docs/images/speed.svg").write_text("\n".join([opening, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
