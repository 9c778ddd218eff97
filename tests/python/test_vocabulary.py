import json
import shutil

import numpy as np
import pandas as pd
import pytest
import visword
from scipy.spatial.distance import cdist
from visword import Vocabulary


@pytest.mark.parametrize("count", [0, 1, 16, 17, 300, 3000])
def test_lookups_are_those_of_a_scan(place, sift, count):
    vocabulary = place.build(sift[3000:], words=200)
    words, distances = vocabulary.nearest(sift[:count], k=5)
    scan = cdist(sift[:count], vocabulary.words)
    np.testing.assert_array_equal(words, scan.argsort(axis=1, kind="stable")[:, :5])
    np.testing.assert_allclose(distances, np.sort(scan, axis=1)[:, :5], rtol=1e-6)
    assert (words.dtype, distances.dtype, words.shape) == (np.int32, np.float32, (count, 5))


def test_limits_pad_a_row_and_k_is_cut_to_the_words(place):
    vocabulary = place.build([[0.0], [10.0], [20.0]], words=3)
    words, distances = vocabulary.nearest([1.0], k=10**12, max_distance=9)
    assert (words.tolist(), distances.tolist()) == ([[0, 1, -1]], [[1, 9, np.inf]])
    assert vocabulary.nearest([[4], [1]], k=2, within=2)[0].tolist() == [[0, 1], [0, -1]]


def unaligned(rows):
    return np.frombuffer(b"\0" + rows.astype("f4").tobytes(), "f4", offset=1).reshape(rows.shape)


FORMS = {
    **{
        name: lambda rows, name=name: rows.astype(name)
        for name in ("f2", "f4", "f8", ">f4", "i8", "O")
    },
    "Fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "list of rows": list,
    "DataFrame": pd.DataFrame,
    "nullable DataFrame": lambda rows: pd.DataFrame(rows).astype("Int64"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_array_gives_the_same_words(place, sift, form):
    rows = sift[:1000]
    expected, found = Vocabulary.build(rows, words=20), place.build(form(rows), words=np.int64(20))
    np.testing.assert_array_equal(found.words, expected.words)
    np.testing.assert_array_equal(found.nearest(form(rows))[0][:, 0], expected.labels)


def test_a_large_build_of_floats_is_that_of_the_command_line(sift, command, tmp_path):
    noise = np.random.default_rng(0).integers(0, 9, (30_000, 128))
    rows = (np.resize(sift // 2, noise.shape) + noise).astype(np.float32)
    source, out, labels = (tmp_path / name for name in ("rows.npy", "x.visword", "labels.npy"))
    np.save(source, rows)
    command("build", source, "--words", 500, "--out", out, "--labels", labels)
    for built in (Vocabulary.build(rows, words=500), Vocabulary.build(source, words=500)):
        assert built.id == Vocabulary.load(out).id and built.options["exact"] is False
        np.testing.assert_array_equal(built.labels, np.load(labels))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_pending_labels_detect_one_changed_value(dtype):
    rows = np.random.default_rng(0).integers(0, 200, (300_001, 4)).astype(dtype)
    built = Vocabulary.build(rows, words=50)
    for row_index in (1, 123_457, 300_000):
        rows[row_index, 3] += 1
        with pytest.raises(ValueError, match="changed since the build"):
            _ = built.labels
        rows[row_index, 3] -= 1
    np.testing.assert_array_equal(built.labels, built.nearest(rows)[0][:, 0])


def test_pending_labels_detect_changed_file(tmp_path):
    rows = np.random.default_rng(0).random((30_000, 4), np.float32)
    np.save(tmp_path / "rows.npy", rows)
    built = Vocabulary.build(tmp_path / "rows.npy", words=50)
    rows[1] += 1
    np.save(tmp_path / "rows.npy", rows)
    with pytest.raises(ValueError, match="changed since the build"):
        _ = built.labels


def test_files_that_do_not_fit_are_streamed(tmp_path):
    rows = np.random.default_rng(0).integers(0, 256, (600, 1000, 128), np.uint8)
    for number, image in enumerate(rows):
        np.save(tmp_path / f"{number:03}.npy", image)
    visword.configure(memory_limit="40MiB")
    try:
        built = Vocabulary.build(tmp_path, words=10)
        with pytest.raises(MemoryError, match="raise memory_limit"):
            Vocabulary.build(rows[:200], exact=True)
    finally:
        visword.configure()
    np.testing.assert_array_equal(built.labels, built.nearest(rows)[0][:, 0])


@pytest.mark.parametrize("kind", ["counts", "tfidf", "soft", "vlad"])
def test_encodings_are_those_of_the_command_line(place, samples, command, tmp_path, kind):
    vocabulary = place.build(samples / "photos", words=50)
    assert vocabulary.options["normalize"] == "rootsift"
    vocabulary.save(tmp_path / "x.visword")
    out = tmp_path / "vectors.npy"
    command("encode", tmp_path / "x.visword", samples / "photos", "--kind", kind, "--out", out)
    images = [visword.features(path)[0] for path in sorted((samples / "photos").iterdir())]
    for given in (samples / "photos", images, iter(images)):
        vectors = vocabulary.encode(given, kind)
        np.testing.assert_array_equal(
            vectors if kind == "vlad" else vectors.toarray(), np.load(out)
        )
    np.testing.assert_array_equal(vocabulary.encode(images, kind, dense=True), np.load(out))


def test_an_image_without_rows_is_a_vector_of_zeros(place, sift):
    vocabulary = place.build([None, sift[:500], np.empty((0, 128))], words=10)
    counts = vocabulary.encode([None, sift[:7], [], sift[0]])
    assert counts.sum(axis=1).tolist() == [0, 7, 0, 1]


def test_evaluation_and_stats_agree_with_the_lookups(place, sift):
    vocabulary = place.build(sift[:2000], words=40)
    error = np.mean(vocabulary.nearest(sift[:2000])[1].astype(float) ** 2)
    assert vocabulary.evaluate(sift[:2000])["mean_squared_error"] == pytest.approx(error)
    assert vocabulary.stats["mean_squared_error"] == pytest.approx(error)
    assert 1 <= vocabulary.stats["passes"] <= vocabulary.options["refine"]
    assert (len(vocabulary), vocabulary.dim, vocabulary.tree.shape) == (40, 128, (1999, 4))


def test_a_parents_tree_is_cut_again(sift):
    parent = Vocabulary.build(sift[:2000], normalize="rootsift")
    child = Vocabulary.build(sift[:2000], parent=parent, words=30)
    assert child.stats["distances_computed"] == 0
    assert child.id == Vocabulary.build(sift[:2000], normalize="rootsift", words=30).id


def test_files_move_between_python_and_the_command_line(vocabulary, samples, command, tmp_path):
    query = np.loadtxt(samples / "query.csv", delimiter=",")
    for name in ("x.visword", "x", "x.npy", "x.faiss"):
        vocabulary.save(tmp_path / name)
        answer = json.loads(command("nearest", tmp_path / name, samples / "query.csv", "-k", 3))
        assert Vocabulary.load(tmp_path / name).nearest(query, 3)[0].tolist() == answer["words"]
    np.testing.assert_array_equal(Vocabulary.load(tmp_path / "x").idf, vocabulary.idf)


def test_an_extension_tells_integers_from_floats(place, tmp_path):
    np.int32([[2, 0, 7], [2, 900, 1]]).tofile(path := tmp_path / "rows.ivecs")
    assert place.build(path, words=2).words.tolist() == [[0, 7], [900, 1]]
    images = place.create_collection()
    images.add("one", path)
    assert images.vocabulary.words.tolist() == [[450, 4]]


def test_a_failed_save_leaves_the_earlier_file(vocabulary, tmp_path):
    (path := tmp_path / "words.txt").write_text("earlier")
    with pytest.raises(ValueError, match="dbow2"):
        vocabulary.save(path)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["earlier"]
    with pytest.raises(FileNotFoundError, match="missing"):
        vocabulary.save(tmp_path / "missing/x.visword")


def test_binary_words_stay_packed_and_need_explicit_metric():
    rows = np.random.default_rng(0).integers(0, 256, (500, 32), np.uint8)
    vocabulary = Vocabulary.build(rows, words=9, metric="hamming")
    differing = np.unpackbits(rows[:, None] ^ vocabulary.words, axis=2).sum(axis=2)
    np.testing.assert_array_equal(vocabulary.nearest(rows)[1][:, 0], differing.min(axis=1))
    with pytest.raises(ValueError, match='metric="hamming" or metric="l2"'):
        Vocabulary.build(rows)
    with pytest.raises(ValueError, match='metric="hamming" or metric="l2"'):
        Vocabulary(vocabulary.words)


def test_bare_normalised_words_refuse_raw_queries(sift):
    words = Vocabulary.build(sift[:500], normalize="rootsift").words
    with pytest.raises(ValueError, match="the words seem normalised"):
        Vocabulary(words).nearest(sift[:2])
    assert Vocabulary(words, normalize="rootsift").nearest(sift[:2])[1].max() < 1


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (np.eye(3), {"words": 4}, "at most 3 words"),
        (np.eye(3), {"words": -1}, "words"),
        (np.eye(3), {"words": 1.5}, "words"),
        (np.eye(3), {"word": 2}, "word"),
        (np.eye(3), {"metric": "l1"}, "metric"),
        (np.eye(3), {"exact": "no"}, "exact"),
        (np.eye(3), {"threshold": np.nan}, "threshold"),
        (np.eye(3), {"words": 2, "threshold": 1}, "conflict"),
        (np.empty((0, 3)), {}, "no rows"),
        ([], {}, "no rows"),
        (np.float32([[1, np.nan]]), {}, "NaN at row 0, column 1"),
        (np.append(np.ones(999_999, "f4"), np.inf).astype("f4").reshape(-1, 2), {}, "row 499999"),
        (np.float64([[1, 1e300]]), {}, "float32 range"),
        (np.arange(100)[:, None] + 1.7e9, {}, "float32"),
        (np.ones((2, 2), complex), {}, "real numbers"),
        (np.ones((2, 2, 2, 2)), {}, "shape"),
        ([["a", "b"]], {}, "real numbers"),
        ([np.ones((2, 3)), np.ones((2, 4))], {}, "image '1' have 4 columns"),
        (np.ma.masked_equal(np.eye(3), 1), {}, "masked"),
        (pd.DataFrame({"x": [1, 2], "name": ["a", "b"]}), {}, "only numbers"),
        (object(), {}, "shape"),
        (b"\x93NUMPY\x01", {}, "truncated"),
    ],
)
def test_bad_input_raises_value_error_with_the_cause(place, rows, options, cause):
    with pytest.raises(ValueError, match=cause):
        place.build(rows, **options)


@pytest.mark.parametrize(
    ("width", "options", "cause"),
    [
        (3, {}, "3 columns"),
        (2, {"k": 0}, "k"),
        (2, {"k": 1.5}, "k"),
        (2, {"within": 0.5}, "within"),
    ],
)
def test_bad_lookups_raise_value_error(place, width, options, cause):
    with pytest.raises(ValueError, match=cause):
        place.build(np.eye(2)).nearest(np.ones((1, width)), **options)


def test_bad_files_are_named(samples, tmp_path):
    with pytest.raises(ValueError, match="not ndarray"):
        Vocabulary.load(np.eye(2))
    with pytest.raises(FileNotFoundError, match=r"none\.visword"):
        Vocabulary.load(tmp_path / "none.visword")
    shutil.copytree(samples / "photos", tmp_path / "photos")
    (tmp_path / "photos/cut.jpg").write_bytes((samples / "query.jpg").read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"cut\.jpg"):
        Vocabulary.build(tmp_path / "photos", strict=True)
