"""Writes one small scene in each coding that the tests cannot write themselves. Needs Pillow."""

import random
from pathlib import Path

from PIL import Image, ImageDraw

HERE = Path(__file__).parent
WIDTH, HEIGHT = 72, 56
ORIENTATION = 0x0112


def scene() -> Image.Image:
    """Coloured ellipses on white, with nothing in the top left corner."""
    rng = random.Random(1)
    image = Image.new("RGB", (4 * WIDTH, 4 * HEIGHT), "white")
    for _ in range(40):
        x, y = rng.randrange(40, 4 * WIDTH - 30), rng.randrange(4 * HEIGHT - 30)
        box = (x, y, x + rng.randrange(12, 44), y + rng.randrange(12, 44))
        colour = (rng.randrange(230), rng.randrange(230), rng.randrange(230))
        ImageDraw.Draw(image).ellipse(box, colour)
    return image.reduce(4)


def main() -> None:
    image = scene()
    image.save(HERE / "colour.png", optimize=True)
    image.save(HERE / "colour.jpg", quality=90, optimize=True)
    image.save(HERE / "progressive.jpg", quality=90, progressive=True)
    image.save(HERE / "restarts.jpg", quality=90, optimize=True, restart_marker_rows=1)
    image.save(HERE / "rgb.jpg", quality=80, optimize=True, keep_rgb=True)
    image.convert("L").save(HERE / "grey.jpg", quality=90, optimize=True)
    image.convert("CMYK").save(HERE / "cmyk.jpg", quality=80, optimize=True)
    image.save(HERE / "lossy.webp", quality=90)
    image.save(HERE / "lossless.webp", lossless=True)
    blank = Image.new("RGB", image.size)
    image.save(HERE / "animated.webp", quality=90, save_all=True, append_images=[blank])

    # Wide enough to be decoded at half its size.
    wide = Image.new("L", (4 * WIDTH, HEIGHT // 2))
    for tile in range(4):
        wide.paste(image, (tile * WIDTH, -9 * tile))
    wide.resize((1001, 99)).save(HERE / "wide.jpg", quality=30, optimize=True)

    # The corner is black but transparent, so it shows as the scene does only over white.
    clear = image.convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 0, 8, 24))
    clear.save(HERE / "transparent.webp", quality=90, exact=True)
    clear.quantize(255).save(HERE / "palette.png", optimize=True)

    exif = Image.Exif()
    exif[ORIENTATION] = 6
    sideways = image.transpose(Image.Transpose.ROTATE_90)
    sideways.save(HERE / "sideways.jpg", quality=90, optimize=True, exif=exif)
    sideways.save(HERE / "sideways.webp", quality=90, exif=exif)


if __name__ == "__main__":
    main()
