"""Input files for the tests, derived from the samples or generated."""

import io

import numpy as np
from PIL import Image
from support import SAMPLES, npy


def read_photo(name):
    return (SAMPLES / "photos" / name).read_bytes()


def make_payload(name, content):
    """Returns a file in the form that `set_input_files` takes."""
    return {"name": name, "mimeType": "", "buffer": content}


def encode_photo(image, file_format, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def encode_blank_photo():
    return encode_photo(Image.new("L", (200, 150), 128), "PNG")


def generate_packed_bits(seed):
    return npy(np.random.default_rng(seed).integers(0, 256, (300, 32), np.uint8))


def create_mixed_directory(parent):
    """Creates `trip`, with 3 photos, 1 blank photo, 2 unreadable photos and 8 other files."""
    coffee = read_photo("coffee-1.jpg")
    files = {
        "coffee.jpg": coffee,
        "rocket.JPG": read_photo("rocket-1.jpg"),
        "no-extension": read_photo("chelsea-1.jpg"),
        "blank.png": encode_blank_photo(),
        "empty.jpg": b"",
        "truncated.jpg": coffee[: len(coffee) // 2],
        "GPS.csv": b"1,2\n3,4\n5,6\n",
        "README.txt": b"Photos of the trip\n",
        "coffee.txt": b"",
        "coffee.jpg.xmp": b"<x:xmpmeta/>",
        "clip.MOV": b"\0\0\0\x14ftypqt  \0\0\0\0qt  ",
        "clip.THM": coffee,
        "@eaDir/coffee.jpg/SYNOPHOTO_THUMB_M.jpg": coffee,
        "$RECYCLE.BIN/old.jpg": coffee,
    }
    directory = parent / "trip"
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory
