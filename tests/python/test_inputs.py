"""Buffers, file objects, iterables, Pillow images and pixel arrays, for local and remote collections."""

import array
import io
import mmap
import warnings
from collections import deque

import cv2
import numpy as np
import pandas as pd
import pytest
import visword
from PIL import Image
from visword import AddResult, ViswordWarning
from visword.sklearn import BagOfWords

pytestmark = pytest.mark.filterwarnings("error::visword.ViswordWarning")
EXIF_ORIENTATION = 0x0112


@pytest.fixture
def photos(place, samples):
    collection = place.create_collection()
    collection.add_all(sorted((samples / "photos").glob("*-1.jpg")))
    return collection


@pytest.fixture(scope="module")
def grey(samples):
    return cv2.imread(samples / "query.jpg", cv2.IMREAD_GRAYSCALE)


@pytest.fixture(scope="module")
def rgb(samples):
    return np.asarray(Image.open(samples / "query.jpg"))


def assert_finds_astronaut(matches):
    assert matches[0].image == "astronaut-1.jpg" and matches[0].verified


def write_stream(content):
    stream = io.BytesIO()
    stream.write(content)
    return stream


def map_memory(content):
    mapping = mmap.mmap(-1, len(content))
    mapping.write(content)
    return mapping


FILE_FORMS = {
    "bytes": bytes,
    "bytearray": bytearray,
    "memoryview": memoryview,
    "vector": lambda content: np.frombuffer(content, np.uint8),
    "column": lambda content: np.frombuffer(content, np.uint8)[:, None],
    "memoryview of vector": lambda content: memoryview(np.frombuffer(content, np.uint8)),
    "array.array": lambda content: array.array("B", content),
    "mmap": map_memory,
    "BytesIO": io.BytesIO,
    "BytesIO at its end": write_stream,
    "BytesIO buffer": lambda content: io.BytesIO(content).getbuffer(),
}


@pytest.mark.parametrize("convert", FILE_FORMS.values(), ids=FILE_FORMS)
def test_buffer_or_file_object_is_read_as_file(photos, samples, convert):
    path = samples / "query.jpg"
    content = path.read_bytes()
    expected = photos.search(path)
    assert photos.search(convert(content)) == expected
    assert photos.search_all([convert(content), path]) == {"0": expected, "1": expected}
    np.testing.assert_equal(visword.features(convert(content)), visword.features(path))
    np.testing.assert_equal(
        photos.vocabulary.nearest(convert(content)), photos.vocabulary.nearest(path)
    )
    assert photos.add("a", convert(content)) == AddResult(1, 0, 0)
    assert photos.add_all({"a": path, "b": convert(content)}) == AddResult(1, 0, 1)
    assert photos.search(image="a")[0].image == "b"


def test_imencode_buffer_is_read_as_file(photos, rgb):
    for extension in (".jpg", ".png", ".bmp"):
        assert_finds_astronaut(photos.search(cv2.imencode(extension, rgb)[1]))


def test_truncated_photo_in_array_is_rejected(place, samples):
    truncated = np.fromfile(samples / "query.jpg", np.uint8)[:9000]
    with pytest.raises(ValueError, match="cut off"):
        place.create_collection().add("a", truncated)


def test_open_files_are_named_by_their_paths(place, samples):
    collection = place.create_collection()
    with open(samples / "query.jpg", "rb") as file:
        collection.add_all([file, Image.open(samples / "photos/coffee-1.jpg")])
    assert list(collection) == ["photos/coffee-1.jpg", "query.jpg"]


def test_text_mode_file_is_read_unless_binary(vocabulary, samples):
    with open(samples / "query.csv") as file:
        np.testing.assert_equal(vocabulary.nearest(file), vocabulary.nearest(samples / "query.csv"))
    with open(samples / "query.jpg") as file, pytest.raises(ValueError, match='"rb"'):
        vocabulary.nearest(file)


def test_saved_objects_load_from_file_objects(vocabulary, tmp_path):
    vocabulary.save(tmp_path / "x.visword")
    with open(tmp_path / "x.visword", "rb") as file:
        assert visword.Vocabulary.load(file).id == vocabulary.id


@pytest.mark.parametrize(
    "convert", [set, iter, tuple, deque, pd.Series, lambda paths: dict.fromkeys(paths).keys()]
)
def test_any_iterable_of_paths_is_added(place, samples, convert):
    paths = sorted((samples / "photos").glob("coffee-*"))
    collection = place.create_collection()
    assert collection.add_all(convert(paths)) == AddResult(3, 0, 0)
    assert list(collection) == [path.name for path in paths]


@pytest.mark.parametrize("prefix", [b"", b"\xff\xd8\xff", b"BM", b"P5\n", b"\x1f\x8b"])
def test_byte_vector_and_numeric_memoryview_stay_rows(place, sift, prefix):
    vocabulary = place.build(sift[:200], words=20)
    row = sift[0].copy()
    row[: len(prefix)] = list(prefix)
    expected = vocabulary.nearest(row[None], k=3)
    for query in (row, memoryview(row), memoryview(row.astype("f4")), memoryview(row[None])):
        np.testing.assert_equal(vocabulary.nearest(query, k=3), expected)
    np.testing.assert_equal(vocabulary.nearest(memoryview(sift[:9])), vocabulary.nearest(sift[:9]))


def add_alpha(pixels, opaque_value):
    return np.dstack([pixels, np.full(pixels.shape[:2], opaque_value, pixels.dtype)])


PIXEL_FORMS = {
    "grey": lambda grey, rgb: grey,
    "one channel": lambda grey, rgb: grey[..., None],
    "grey and alpha": lambda grey, rgb: add_alpha(grey, 255),
    "RGB": lambda grey, rgb: rgb,
    "BGR view": lambda grey, rgb: rgb[..., ::-1],
    "RGBA": lambda grey, rgb: add_alpha(rgb, 255),
    "Fortran order": lambda grey, rgb: np.asfortranarray(rgb),
    "12 bits": lambda grey, rgb: grey.astype(np.uint16) * 16,
    "big-endian RGBA": lambda grey, rgb: add_alpha((rgb * 257.0).astype(">u2"), 65535),
    "float RGBA": lambda grey, rgb: add_alpha(rgb / 255, 1),
    "standardised": lambda grey, rgb: ((rgb - rgb.mean()) / rgb.std()).astype(np.float32),
    "narrow float range": lambda grey, rgb: grey * 1e-7,
    "int64": lambda grey, rgb: grey.astype(np.int64) * 1000 - 5000,
}


@pytest.mark.parametrize("convert", PIXEL_FORMS.values(), ids=PIXEL_FORMS)
def test_pixels_are_searched_as_photo(photos, grey, rgb, convert):
    assert_finds_astronaut(photos.search(pixels=convert(grey, rgb)))


def test_pixels_have_features_of_equal_png(grey, rgb):
    mask = grey > 128
    for pixels, equivalents in [
        (grey, [grey / 255, grey.astype(np.float16), grey.tolist(), Image.fromarray(grey)]),
        (rgb, [(rgb / 255).astype(np.float32), rgb.astype(np.int32)]),
        (mask.astype(np.uint8) * 255, [mask, Image.fromarray(mask)]),
    ]:
        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "png")
        expected = visword.features(stream)
        assert len(expected[0]) > 100
        for equivalent in (pixels, *equivalents):
            np.testing.assert_equal(visword.features(pixels=equivalent), expected)


def test_plural_forms_take_pixels(photos, grey, rgb):
    assert photos.search_all(pixels=rgb).keys() == {"0"}
    for batch in ([grey, rgb], iter([grey, rgb]), np.stack([rgb, rgb]), np.stack([grey, grey])):
        results = photos.search_all(pixels=batch)
        assert results.keys() == {"0", "1"}
        assert_finds_astronaut(results["1"])
    assert photos.add("a", pixels=rgb) == AddResult(1, 0, 0)
    assert photos.add_all(pixels={"a": grey[::-1], "b": grey}) == AddResult(1, 1, 0)
    assert photos.search_all(pixels={"query": grey})["query"][0].image == "b"


@pytest.mark.parametrize("mode", Image.MODES)
def test_pillow_image_of_any_mode_is_photo(rgb, mode):
    image = Image.fromarray(rgb)
    if mode == "1":
        image = image.convert(mode, dither=Image.Dither.NONE)
    elif mode.startswith("I;16"):
        byte_order = {"B": ">", "N": "="}.get(mode[-1], "<")
        samples = (np.asarray(image.convert("L")) * 257.0).astype(f"{byte_order}u2")
        image = Image.frombytes(mode, image.size, samples.tobytes())
    else:
        image = image.convert({"La": "LA", "RGBa": "RGBA", "PA": "P"}.get(mode, mode)).convert(mode)
    collection = visword.Collection()
    collection.add("astronaut-1.jpg", pixels=rgb)
    assert_finds_astronaut(collection.search(image))


@pytest.mark.parametrize("format_name", ["jpeg", "png", "tiff"])
def test_pillow_image_is_upright_by_exif(photos, rgb, format_name):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    stream = io.BytesIO()
    Image.fromarray(np.rot90(rgb)).save(stream, format_name, exif=exif)
    expected = photos.search(pixels=rgb)[0].transform
    actual = photos.search(Image.open(stream))[0].transform
    np.testing.assert_allclose(actual[:, :2], expected[:, :2], atol=0.05)


def test_bag_of_words_takes_pillow_images(samples):
    images = [Image.open(path) for path in sorted((samples / "photos").glob("*-1.jpg"))]
    assert BagOfWords(20).fit_transform(images).shape == (4, 20)


def test_photo_collection_rejects_pixel_arrays(photos, grey, rgb):
    noise = np.random.default_rng(0).integers(0, 256, (90, 120), np.uint8)
    for pixels in (grey, grey[:, 100:228], grey / 255, rgb, noise, np.zeros_like(rgb)):
        for call, arguments in [
            (photos.add, ("x", pixels)),
            (photos.add_all, ({"x": pixels},)),
            (photos.add_all, (pixels,)),
            (photos.search, (pixels,)),
            (photos.search_all, (pixels,)),
            (photos.search_all, ([pixels],)),
            (visword.features, (pixels,)),
        ]:
            with pytest.raises(ValueError, match="pixels="):
                call(*arguments)
    assert len(photos) == 4


def test_other_collection_warns_of_pixel_arrays(place, grey, rgb):
    collection = place.create_collection()
    with pytest.warns(ViswordWarning, match="looks like pixels.*pixels=") as records:
        collection.add("a", grey)
    assert records[0].filename == __file__
    with pytest.warns(ViswordWarning, match="pixels="):
        collection.search(grey)
    with pytest.raises(ValueError, match="pixels="):
        collection.add("b", rgb)


def test_photo_collection_accepts_detected_and_dense_sift(photos, grey):
    detector = cv2.SIFT.create()
    photos.add("detected", detector.detectAndCompute(grey, None)[1])
    for size in (4, 16, 96):
        grid = [cv2.KeyPoint(x, y, size, 0) for y in (100, 150) for x in range(20, 380, 2)]
        photos.add(f"dense {size}", detector.compute(grey, grid)[1])
    assert len(photos) == 8


@pytest.mark.parametrize("width", [1, 3, 32, 100, 400])
def test_descriptors_of_any_width_are_accepted(place, width):
    random_rows = np.random.default_rng(0).standard_normal((300, width))
    collection = place.create_collection()
    collection.add("random", random_rows)
    assert collection.search_all(random_rows.reshape(3, 100, width)).keys() == {"0", "1", "2"}
    with warnings.catch_warnings(action="ignore", category=ViswordWarning):
        collection.add("smooth", random_rows.cumsum(axis=0).cumsum(axis=1))
    assert len(collection) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pixels": None}, "pixels is None"),
        ({"pixels": np.ones((3, 40, 50))}, r"shape \(3, 40, 50\)"),
        ({"pixels": np.ones((0, 5))}, "shape"),
        ({"pixels": "a.jpg"}, "not str"),
        ({"pixels": np.ones((5, 5), complex)}, "complex"),
        ({"pixels": np.full((5, 5), np.nan)}, "NaN"),
        ({"pixels": np.eye(5), "image": np.eye(5)}, "only one"),
        ({"pixels": np.eye(5), "keypoints": []}, "keypoints"),
        ({"image": io.BytesIO()}, "empty"),
    ],
)
def test_bad_image_argument_raises_value_error(place, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        place.create_collection().add("a", **arguments)
