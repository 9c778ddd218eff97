"""Seeded test pictures: overlays on photos, pages of text, checkerboards and edited copies."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

Picture = Image.Image
BRANDS = ["© Northlight Studio", "PREVIEW 4821", "stockhouse.example", "Harbour & Field Photo"]


@cache
def load_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def load_prose() -> list[str]:
    """The alphabetic words of Python's language reference, without repeated paragraphs."""
    paragraphs = dict.fromkeys(text for topic in topics.values() for text in topic.split("\n\n"))
    return [word for text in paragraphs for word in text.split() if word.rstrip(".,").isalpha()]


def load_photo(path: Path) -> Picture:
    with Image.open(path) as photo:
        return ImageOps.contain(photo.convert("L"), (800, 800), Image.Resampling.BILINEAR)


def draw_icon(draw: ImageDraw.ImageDraw, rng: Random, x: int, y: int, size: int, ink: int) -> None:
    draw.ellipse((x, y, x + size, y + size), outline=ink, width=max(2, size // 14))
    corners = [
        (x + size * rng.uniform(0.1, 0.9), y + size * rng.uniform(0.1, 0.9)) for _ in range(6)
    ]
    draw.polygon(corners, fill=ink)


@cache
def render_logo(style: int) -> Picture:
    """The alpha mask of an icon beside a brand name."""
    rng = Random(style)
    mask = Image.new("L", (1400, 200))
    draw = ImageDraw.Draw(mask)
    draw_icon(draw, rng, 10, 10, 180, 255)
    draw.text((210, 45), rng.choice(BRANDS), 255, load_font(96), stroke_width=rng.randrange(4))
    return mask.crop(mask.getbbox())


@cache
def scale_logo(style: int, width: int, opacity: float, degrees: float) -> Picture:
    mask = ImageOps.contain(render_logo(style), (width, width))
    mask = mask.rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    return mask.point(lambda alpha: round(alpha * opacity))


def crop_to_camera_size(photo: Picture, style: int) -> Picture:
    """Even styles have one size for all photos; odd styles keep each photo's aspect ratio."""
    return photo.copy() if style % 2 else ImageOps.fit(photo, (800, 600), Image.Resampling.BILINEAR)


def add_corner_logo(photo: Picture, style: int, _: Random) -> Picture:
    rng = Random(style)
    picture = crop_to_camera_size(photo, style)
    mask = scale_logo(style, round(picture.width * rng.uniform(0.3, 0.5)), rng.uniform(0.7, 1), 0)
    box = (picture.width - mask.width - 20, picture.height - mask.height - 20)
    if rng.random() < 0.5:
        picture.paste(20, (box[0] - 8, box[1] - 8, picture.width - 12, picture.height - 12))
    picture.paste(255, box, mask)
    return picture


def add_central_logo(photo: Picture, style: int, _: Random) -> Picture:
    rng = Random(style)
    picture = crop_to_camera_size(photo, style)
    width = round(picture.width * rng.uniform(0.6, 1))
    mask = scale_logo(style, width, rng.uniform(0.4, 0.9), rng.choice([0, 30]))
    box = ((picture.width - mask.width) // 2, (picture.height - mask.height) // 2)
    picture.paste(0, (box[0] + 2, box[1] + 2), mask)
    picture.paste(255, box, mask)
    return picture


def add_tiled_logo(photo: Picture, style: int, _: Random) -> Picture:
    rng = Random(style)
    picture = crop_to_camera_size(photo, style)
    mask = scale_logo(style, rng.randrange(170, 340), rng.uniform(0.35, 0.8), rng.choice([0, 25]))
    gap = rng.randrange(20, 90)
    for row, y in enumerate(range(10, picture.height, mask.height + gap)):
        for x in range(-(row % 2) * mask.width // 2, picture.width, mask.width + gap):
            picture.paste(255, (x, y), mask)
    return picture


def add_information_bar(photo: Picture, style: int, readings: Random) -> Picture:
    rng = Random(style)
    picture = crop_to_camera_size(photo, style)
    draw = ImageDraw.Draw(picture)
    size = rng.randrange(18, 28)
    top = picture.height - 2 * size
    date = f"2024-{readings.randint(1, 12):02}-{readings.randint(1, 28):02}"
    time = f"{readings.randrange(24):02}:{readings.randrange(60):02}:{readings.randrange(60):02}"
    draw.rectangle((0, top, picture.width, picture.height), 0)
    draw_icon(draw, rng, 6, top + 3, 2 * size - 6, 255)
    text = f"TRAILCAM {style:02}   {readings.randrange(35)}°C   29.8 inHg   {date}   {time}"
    draw.text((3 * size, top + size // 2), text, 255, load_font(size))
    if rng.random() < 0.5:
        draw.rectangle((0, 0, picture.width, 2 * size), 0)
        draw.text((10, size // 2), f"{date} {time}   MOTION 1/3   NORTH GATE", 255, load_font(size))
    return picture


@cache
def render_app_frame(style: int) -> tuple[Picture, tuple[int, int, int, int]]:
    """An app's window, and the box of its photo."""
    rng = Random(style)
    width, height = (540, 1080) if style % 2 else (1100, 720)
    side = rng.choice([0, 20]) if style % 2 else rng.randrange(120, 240)
    top, bottom = (round(height * rng.uniform(0.1, 0.3)) for _ in range(2))
    paper, ink = rng.choice([(250, 20), (25, 235)])
    frame = Image.new("L", (width, height), paper)
    draw = ImageDraw.Draw(frame)
    for y in range(8, height - 40, 52):
        x = 10
        while x < width - 60:
            label = rng.choice(load_prose()).title()
            draw_icon(draw, rng, x, y, 32, ink)
            draw.text((x + 40, y + 4), label, ink, load_font(20))
            x += 11 * len(label) + rng.randrange(60, 200)
    return frame, (side, top, width - side, height - bottom)


def add_app_frame(photo: Picture, style: int, _: Random) -> Picture:
    frame, (left, top, right, bottom) = render_app_frame(style)
    picture = frame.copy()
    picture.paste(ImageOps.fit(photo, (right - left, bottom - top)), (left, top))
    return picture


def render_text_page(style: int, page_index: int) -> Picture:
    """A page of prose that no other `page_index` has. Odd styles have a running header."""
    size = Random(style).randrange(15, 30)
    page = Image.new("L", (700, 950), 250)
    draw = ImageDraw.Draw(page)
    if style % 2:
        draw.text((60, 25), f"The Language Reference, page {page_index}", 10, load_font(size))
    words = iter(load_prose()[page_index * 600 :])
    for y in range(80, 880, round(1.5 * size)):
        line = ""
        while len(line) * size < 1080:
            line += next(words) + " "
        draw.text((60, y), line, 10, load_font(size))
    return page


def render_checkerboard(style: int, board_index: int) -> Picture:
    """Even styles are upright, and odd ones are seen at an angle."""
    rng = Random(1000 * style + board_index)
    rows, columns = np.indices((600, 800))
    side = 18 + board_index
    squares = (rows + rng.randrange(side)) // side + (columns + rng.randrange(side)) // side
    board = Image.fromarray((20 + squares % 2 * 215).astype(np.uint8))
    return change_viewpoint(board, rng) if style % 2 else board


def change_viewpoint(picture: Picture, rng: Random) -> Picture:
    """Applies a random rotation, magnification and perspective, then blur, gain and noise."""
    width, height = picture.size
    homography = np.eye(3)
    centre = (width * rng.uniform(0.3, 0.7), height * rng.uniform(0.3, 0.7))
    homography[:2] = cv2.getRotationMatrix2D(centre, rng.uniform(-12, 12), rng.uniform(0.95, 1.3))
    homography[2, :2] = rng.uniform(-0.1, 0.1) / width, rng.uniform(-0.1, 0.1) / height
    view = cv2.warpPerspective(np.asarray(picture), homography, picture.size, borderValue=(128,))
    noise = np.random.default_rng(rng.getrandbits(32)).integers(-5, 6, view.shape, np.int8)
    pixels = cv2.GaussianBlur(view, (0, 0), 0.7) * np.float32(rng.uniform(0.75, 1)) + noise
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))


def crop_randomly(picture: Picture, area_fraction: float, rng: Random) -> Picture:
    width, height = (round(side * area_fraction**0.5) for side in picture.size)
    left = rng.randint(0, picture.width - width)
    top = rng.randint(0, picture.height - height)
    return picture.crop((left, top, left + width, top + height))


OVERLAYS: dict[str, Callable[[Picture, int, Random], Picture]] = {
    "corner": add_corner_logo,
    "central": add_central_logo,
    "tiled": add_tiled_logo,
    "bar": add_information_bar,
    "app": add_app_frame,
}
PATTERNS: dict[str, Callable[[int, int], Picture]] = {
    "text": render_text_page,
    "checkerboard": render_checkerboard,
}
EDITS: dict[str, Callable[[Picture, Random], Picture]] = {
    "recompressed": lambda photo, _: photo,
    "160-pixels": lambda photo, _: ImageOps.contain(photo, (160, 160)),
    "half-crop": lambda photo, rng: crop_randomly(photo, 0.5, rng),
    "fifth-crop": lambda photo, rng: crop_randomly(photo, 0.2, rng),
} | {
    # An odd style keeps the aspect ratio.
    f"with-{name}": lambda photo, rng, add=add: add(photo, 2 * rng.randrange(10) + 1, rng)
    for name, add in OVERLAYS.items()
}
