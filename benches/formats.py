"""Time each upload format and each encoding over HTTP, beside the Python readers.

A format's time is that of `POST /encode` against a single word, which does little but receive
and read the body. An encoding's ratio is to `POST /nearest` with the same rows, `k` and media type.
"""

import argparse
import gzip
import http.client
import json
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import faiss
import h5py
import numpy as np
from harness import MIB, ROOT, Node, Rows, npy, rootsift

Writer = Callable[[Path, Rows], object]
Reader = Callable[[Path], object]

SAMPLE = ROOT / "samples/sift.npy"
ROWS_PER_IMAGE = 1000
JSON, NPY, NPZ = "application/json", "application/x-npy", "application/x-npz"


def images(rows: Rows) -> dict[str, Rows]:
    starts = range(0, len(rows), ROWS_PER_IMAGE)
    return {f"{start:09}.jpg": rows[start : start + ROWS_PER_IMAGE] for start in starts}


def framed(rows: Rows) -> bytes:
    width = np.full((len(rows), 1), rows.shape[1], "<i4").view(rows.dtype)
    return np.hstack([width, rows]).tobytes()


def write_npz(path: Path, rows: Rows) -> None:
    np.savez(path, allow_pickle=False, **images(rows))


def write_keypoints(header: str) -> Writer:
    def write(path: Path, rows: Rows) -> None:
        table = np.hstack([np.full((len(rows), 4), 12.5), rows])
        np.savetxt(path, table, "%g", header=header.format(len(rows)), comments="")

    return write


def write_opencv(path: Path, rows: Rows) -> None:
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("descriptors", rows.astype(np.float32))
    storage.release()


def read_opencv(path: Path) -> object:
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    return storage.getNode("descriptors").mat()


def write_hloc(path: Path, rows: Rows) -> None:
    with h5py.File(path, "w", libver="latest") as file:
        for name, image in images(rootsift(rows)).items():
            file[f"{name}/descriptors"] = image.T.astype(np.float16)


def read_hloc(path: Path) -> object:
    with h5py.File(path) as file:
        return np.vstack([file[name]["descriptors"][:].T for name in file], dtype=np.float32)


def write_colmap(path: Path, rows: Rows) -> None:
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE images (image_id INTEGER PRIMARY KEY, name)")
        database.execute(
            "CREATE TABLE descriptors (image_id INTEGER PRIMARY KEY, rows, cols, data)"
        )
        for key, (name, image) in enumerate(images(rows).items()):
            database.execute("INSERT INTO images VALUES (?, ?)", (key, name))
            record = (key, *image.shape, image.tobytes())
            database.execute("INSERT INTO descriptors VALUES (?, ?, ?, ?)", record)


def write_faiss(path: Path, rows: Rows) -> None:
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(rootsift(rows))
    faiss.write_index(index, str(path))


def write_decimal_commas(path: Path, rows: Rows) -> None:
    np.savetxt(path, rootsift(rows), "%.8g", ";")
    path.write_bytes(path.read_bytes().replace(b".", b","))


def write_gzip(path: Path, rows: Rows) -> None:
    path.write_bytes(gzip.compress(npy(rows), 1))


def write_json(path: Path, rows: Rows) -> None:
    path.write_text(json.dumps(rows.tolist()))


def read_json(path: Path) -> object:
    return np.array(json.loads(path.read_bytes()), np.float32)


def read_csv(path: Path) -> object:
    return np.loadtxt(path, np.float32, delimiter=",")


FORMATS: dict[str, tuple[Writer, Reader | None]] = {
    "uint8.npy": (np.save, np.load),
    "float32.npy": (lambda path, rows: np.save(path, rootsift(rows)), np.load),
    "float64.npy": (lambda path, rows: np.save(path, rootsift(rows).astype(float)), np.load),
    "fortran.npy": (lambda path, rows: np.save(path, np.asfortranarray(rootsift(rows))), None),
    "uint8.npy.gz": (write_gzip, lambda path: gzip.decompress(path.read_bytes())),
    "images.npz": (write_npz, lambda path: np.vstack(list(np.load(path).values()))),
    "rows.fvecs": (lambda path, rows: path.write_bytes(framed(rootsift(rows))), None),
    "rows.bvecs": (lambda path, rows: path.write_bytes(framed(rows)), None),
    "flat.faiss": (write_faiss, lambda path: faiss.read_index(str(path))),
    "colmap.db": (write_colmap, None),
    "hloc.h5": (write_hloc, read_hloc),
    "integers.csv": (lambda path, rows: np.savetxt(path, rows, "%d", ","), read_csv),
    "floats.csv": (lambda path, rows: np.savetxt(path, rootsift(rows), "%.8g", ","), read_csv),
    "decimal-commas.csv": (write_decimal_commas, None),
    "savetxt.txt": (lambda path, rows: np.savetxt(path, rootsift(rows)), np.loadtxt),
    "vlfeat.sift": (write_keypoints(""), np.loadtxt),
    "colmap.txt": (write_keypoints("{} 128"), lambda path: np.loadtxt(path, skiprows=1)),
    "integers.json": (write_json, read_json),
    "floats.json": (lambda path, rows: write_json(path, rootsift(rows)), read_json),
    "opencv.yml": (write_opencv, read_opencv),
    "opencv.xml": (write_opencv, read_opencv),
    "opencv.json": (write_opencv, read_opencv),
}


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """Return the best of at least two runs, and of as many as fit a quarter of a second."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.25:
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times) * 1000


def post(node: Node, path: str, body: bytes, accept: str = JSON) -> None:
    """Send the body with less of the client's own time than requests would add."""
    connection = http.client.HTTPConnection(urlsplit(node.url).netloc)
    connection.request("POST", path, body, {"Accept": accept})
    response = connection.getresponse()
    answer = response.read()
    connection.close()
    assert response.status == 200, answer


def time_formats(node: Node, rows: Rows, names: list[str]) -> None:
    vocab = node.import_words(rows[:1])
    print(f"| File | 100 rows | {len(rows):,} rows | MB | Python's reader |\n" + "| --- " * 5 + "|")
    for name in names:
        write, read = FORMATS[name]
        times = []
        with tempfile.TemporaryDirectory() as folder:
            for count in (100, len(rows)):
                path = Path(folder, f"{count}-{name}")
                write(path, rows[:count])
                body = path.read_bytes()
                times.append(milliseconds(post, node, f"/vocab/{vocab}/encode", body))
            peer = f"{milliseconds(read, path):.0f} ms" if read else ""
        size = len(body) / 1e6
        print(
            f"| {name} | {times[0]:.1f} ms | {times[1]:.0f} ms | {size:.0f} | {peer} |", flush=True
        )


def time_encodings(node: Node, rows: Rows) -> None:
    print("| Kind | Words | Rows | Lookups, JSON | Lookups, .npy | JSON | .npy | .npz |")
    print("| --- " * 8 + "|")
    batch = rows.reshape(-1, ROWS_PER_IMAGE, rows.shape[1])
    for words, kinds in [(10_000, ["counts", "tfidf", "soft"]), (64, ["vlad"])]:
        vocab = "/vocab/" + node.build(f"words={words}", npy(batch[:50]))
        for kind, part in ((kind, part) for kind in kinds for part in (batch[:1], batch)):
            body, nearest = npy(part), f"{vocab}/nearest?k={3 if kind == 'soft' else 1}"
            lookups = [milliseconds(post, node, nearest, body, accept) for accept in (JSON, NPY)]
            cells = [f"{lookup:.1f} ms" for lookup in lookups]
            for accept in (JSON, NPY, NPZ):
                took = milliseconds(post, node, f"{vocab}/encode?kind={kind}", body, accept)
                cells.append(f"{took / lookups[accept != JSON]:.2f}x")
            count = len(part) * ROWS_PER_IMAGE
            print(f"| {kind} | {words:,} | {count:,} | {' | '.join(cells)} |", flush=True)


def measure_gigabytes(rows: Rows) -> None:
    """Print the time and a fresh server's peak memory for uploads that decode to about 1 GB."""
    print("| File | Rows take | Time | Peak memory |\n" + "| --- " * 4 + "|")
    for name, value_bytes in [
        ("uint8.npy", 1),
        ("float32.npy", 4),
        ("fortran.npy", 4),
        ("hloc.h5", 4),
    ]:
        many = np.tile(rows, (10**9 // value_bytes // rows.size, 1))
        with tempfile.TemporaryDirectory() as folder, Node("--data-dir", f"{folder}/data") as node:
            FORMATS[name][0](Path(folder, name), many)
            body, path = (
                Path(folder, name).read_bytes(),
                f"/vocab/{node.import_words(rows[:1])}/encode",
            )
            took = milliseconds(post, node, path, body) / 1000
            size, peak = many.size * value_bytes, node.memory("VmHWM")
        print(f"| {name} | {size / MIB:.0f} MiB | {took:.1f} s | {peak / size:.2f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["formats", "encodings", "gigabyte"])
    parser.add_argument("--images", type=int, default=50, help=f"of {ROWS_PER_IMAGE} rows each")
    parser.add_argument("--only", nargs="+", choices=FORMATS, default=list(FORMATS))
    arguments = parser.parse_args()

    random, sample = np.random.default_rng(0), np.load(SAMPLE)
    drawn = random.choice(sample, arguments.images * ROWS_PER_IMAGE)
    rows = (drawn + random.integers(-8, 9, drawn.shape)).clip(0, 255).astype(np.uint8)
    if arguments.part == "gigabyte":
        return measure_gigabytes(rows)
    with tempfile.TemporaryDirectory() as data, Node("--data-dir", data) as node:
        if arguments.part == "formats":
            time_formats(node, rows, arguments.only)
        else:
            time_encodings(node, rows)


if __name__ == "__main__":
    main()
