"""Open a server's exports and encodings with the libraries that they are meant for."""

import io
import sys
import tempfile
from pathlib import Path

import cv2
import faiss
import numpy as np
import pycolmap
import scipy.sparse
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal

sys.path.append(str(Path(__file__).resolve().parents[2] / "benches"))
from harness import NPY, ROOT, Node, load, npy

PHOTOS = ROOT / "samples/photos.npz"
NPZ = {"Accept": "application/x-npz"}


def download(node, vocab, format, path):
    path.write_bytes(node.get(f"/vocab/{vocab}/words?format={format}").content)
    return str(path)


def two_nearest(node, vocab, rows):
    reply = node.expect(200, "POST", f"/vocab/{vocab}/nearest?k=2", npy(rows), headers=NPY)
    return load(reply)["distance"]


def check_words(node, vocab, folder):
    """Each table of words holds exactly what the .npy does."""
    words = node.words(vocab)
    storage = cv2.FileStorage(
        download(node, vocab, "opencv", folder / "w.yml"), cv2.FILE_STORAGE_READ
    )
    assert_array_equal(storage.getNode("vocabulary").mat(), words, strict=True)
    table = np.loadtxt(download(node, vocab, "csv", folder / "w.csv"), words.dtype, delimiter=",")
    assert_array_equal(table, words)
    assert_array_equal(
        np.array(node.get(f"/vocab/{vocab}/words?format=json").json(), words.dtype), words
    )
    framed = np.fromfile(download(node, vocab, "fvecs", folder / "w.fvecs"), "<f4").reshape(
        len(words), -1
    )
    assert_array_equal(framed[:, 0].view("<i4"), words.shape[1])
    assert_array_equal(framed[:, 1:], words)
    return words


def check_float_words(node, folder):
    vocab = node.build("words=50", PHOTOS.read_bytes())
    words = check_words(node, vocab, folder)
    index = faiss.read_index(download(node, vocab, "faiss", folder / "w.faiss"))
    assert_array_equal(index.reconstruct_n(), words, strict=True)
    queries = np.load(ROOT / "samples/sift.npy")[::20].astype(np.float32)
    assert_allclose(index.search(queries, 2)[0], two_nearest(node, vocab, queries) ** 2, rtol=1e-3)
    return vocab


def check_binary_words(node, folder):
    rows = cv2.ORB.create(1000).detectAndCompute(skimage.data.camera(), None)[1]
    vocab = node.build("words=50&metric=hamming", npy(rows))
    words = check_words(node, vocab, folder)
    index = faiss.read_index_binary(download(node, vocab, "faiss", folder / "binary.faiss"))
    assert_array_equal(index.reconstruct_n(), words, strict=True)
    assert_array_equal(index.search(rows, 2)[0], two_nearest(node, vocab, rows))


def check_encodings(node, vocab):
    body, names = PHOTOS.read_bytes(), list(np.load(PHOTOS))
    for kind in ["counts", "tfidf", "soft", "vlad"]:
        path = f"/vocab/{vocab}/encode?kind={kind}"
        dense = load(node.expect(200, "POST", path, body, headers=NPY))
        assert dense.any(axis=1).all()
        archive = node.expect(200, "POST", path, body, headers=NPZ).content
        arrays = np.load(io.BytesIO(archive))
        assert list(arrays["names"]) == names
        assert str(arrays["vocab_id"]) == vocab
        if kind == "vlad":
            assert_array_equal(arrays["vectors"], dense, strict=True)
        else:
            sparse = scipy.sparse.load_npz(io.BytesIO(archive))
            assert_array_equal(sparse.toarray(), dense, strict=True)


def check_colmap(node, folder):
    """COLMAP pairs the views of each scene by exported words, and refuses none of them."""
    pycolmap.logging.minloglevel = 2
    database, words = folder / "database.db", folder / "words.bin"
    pycolmap.extract_features(database, ROOT / "samples/photos")
    with pycolmap.Database.open(database) as opened:
        scenes = {image.image_id: image.name[:-6] for image in opened.read_all_images()}
    for options in ("words=300", "words=300&normalize=l2"):
        vocabulary = node.build(options, database.read_bytes())
        words.write_bytes(node.get(f"/vocab/{vocabulary}/words?format=colmap").content)
        assert pycolmap.VisualIndex.read(words).num_visual_words() == 300
        pairing = pycolmap.VocabTreePairingOptions(vocab_tree_path=words, num_images=2)
        with pycolmap.Database.open(database) as opened:
            pairs = pycolmap.VocabTreePairGenerator(pairing, opened).all_pairs()
        assert len(pairs) == 24 and all(scenes[a] == scenes[b] for a, b in pairs), pairs


def main():
    with Node("--in-memory") as node, tempfile.TemporaryDirectory() as folder:
        check_encodings(node, check_float_words(node, Path(folder)))
        check_binary_words(node, Path(folder))
        check_colmap(node, Path(folder))
    print("faiss, OpenCV, COLMAP, NumPy and SciPy read every export")


if __name__ == "__main__":
    main()
