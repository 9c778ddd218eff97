"""Synthetic images whose rows can be found in stored files.

An image is generated from its content id, and each of its rows starts with a marker and that id.
"""

import io
import re

import numpy as np

ROW_COUNT = 16
COLUMN_COUNT = 96
MARKER = b"\xc3MARKED\x9e"
ID_BYTES = 4


def generate_rows(content_id):
    rows = np.random.default_rng(content_id).integers(0, 256, (ROW_COUNT, COLUMN_COUNT), np.uint8)
    prefix = MARKER + content_id.to_bytes(ID_BYTES)
    rows[:, : len(prefix)] = list(prefix)
    return rows


def generate_keypoints(content_id):
    return np.random.default_rng([content_id, 1]).uniform(0, 500, (ROW_COUNT, 2)).astype(np.float32)


def encode_npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def encode_image(content_id):
    return encode_npz(
        descriptors=generate_rows(content_id), keypoints=generate_keypoints(content_id)
    )


def encode_images(content_ids_by_name):
    content_ids = content_ids_by_name.values()
    return encode_npz(
        names=list(content_ids_by_name),
        counts=[ROW_COUNT] * len(content_ids),
        descriptors=np.concatenate([generate_rows(content_id) for content_id in content_ids]),
        keypoints=np.concatenate([generate_keypoints(content_id) for content_id in content_ids]),
    )


def find_content_ids(file_content):
    """Returns the ids of the images that have at least one row in `file_content`."""
    pattern = re.escape(MARKER) + b"(.{%d})" % ID_BYTES
    return {int.from_bytes(match) for match in re.findall(pattern, file_content, re.DOTALL)}
