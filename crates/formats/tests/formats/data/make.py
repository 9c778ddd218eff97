"""Write the files that the tests read, with the libraries that users write them with."""

import gzip
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import h5py
import numpy as np

HERE = Path(__file__).parent
SAMPLES = HERE / "samples"
ROWS = np.arange(15, dtype=np.float32).reshape(3, 5) * 1.5 - 2
TWO_IMAGES = [("a", 2), ("b", 1)]

manifest: dict[str, dict[str, object]] = {}


def sample(name: str, rows: np.ndarray = ROWS, images: list[tuple[str, int]] | None = None) -> Path:
    """List a file with the rows that it is to hold, and return its path."""
    manifest[name] = {"rows": rows.tolist(), "images": images}
    return SAMPLES / name


def refused(name: str, reason: str) -> Path:
    manifest[name] = {"refused": reason}
    return SAMPLES / name


@contextmanager
def storage(path: Path, flags: int = 0) -> Iterator[cv2.FileStorage]:
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE | flags)
    yield file
    file.release()


def write_opencv(syntax: str) -> None:
    for name, flags in [("text", 0), ("base64", cv2.FILE_STORAGE_BASE64)]:
        with storage(sample(f"{name}.{syntax}"), flags) as file:
            file.write("image", 'Ann\'s "best": [1], #2 \\ a/b.jpg')
            file.writeComment('data: [ 7, "')
            file.startWriteStruct("points", cv2.FileNode_SEQ)
            file.startWriteStruct("", cv2.FileNode_MAP | cv2.FileNode_FLOW)
            file.write("x", 1)
            file.write("tag", "it's, {a}")
            file.endWriteStruct()
            file.endWriteStruct()
            file.write("keypoints", np.zeros((3, 1, 2), np.float32))
            file.write("descriptors", ROWS)
    with storage(sample(f"list.{syntax}", images=[("0", 2), ("1", 0), ("2", 1)])) as file:
        file.startWriteStruct("descriptors", cv2.FileNode_SEQ)
        for rows in [ROWS[:2], ROWS[:0], ROWS[2:]]:
            file.write("", rows)
        file.endWriteStruct()


def write_hdf5_samples() -> None:
    images = {"a": ROWS[:2], "b": ROWS[2:]}
    for name, axes in [("rows_first.h5", (0, 1)), ("columns_first.h5", (1, 0))]:
        with h5py.File(sample(name, images=TWO_IMAGES), "w", libver="latest") as file:
            for image, rows in images.items():
                file[f"{image}/descriptors"] = rows.transpose(axes)
                file[f"{image}/keypoints"] = np.zeros((len(rows), 2))
    with h5py.File(sample("no_keypoints.h5", images=TWO_IMAGES), "w", libver="latest") as file:
        for image, rows in images.items():
            file[f"{image}/descriptors"] = rows
    with h5py.File(sample("lzf.h5", images=TWO_IMAGES), "w") as file:
        for image, rows in images.items():
            file.create_dataset(image, data=rows, compression="lzf", shuffle=True)
    names = [f"db/{at}.jpg" for at in range(3)]
    with h5py.File(
        sample("global.h5", images=[(it, 1) for it in names]), "w", libver="latest"
    ) as file:
        for name, row in zip(names, ROWS, strict=True):
            file[f"{name}/global_descriptor"] = row.astype(np.float16)
            file[f"{name}/image_size"] = [640, 480]


def write_numpy() -> None:
    none = np.array(None)
    np.save(HERE / "none.npy", none)
    np.savez(refused("none.npz", "b: the array is None"), a=ROWS, b=none)
    np.savez(sample("extras.npz"), sift=ROWS, title="run 1", config=np.array({"k": 3}), names=["a"])
    np.savez(sample("turned.npz"), desc=ROWS.T, kpts=np.zeros((3, 2)))
    labelled = np.column_stack([ROWS, [0, 1, 0]])
    np.savetxt(sample("savetxt.csv"), labelled, "%g", ",", header="f0,f1,f2,f3,f4,label")


def write_odd_hdf5() -> None:
    with h5py.File(HERE / "hloc.h5", "w", libver="latest") as file:
        file["db/blank.jpg/descriptors"] = np.zeros((3, 0), np.float16)
        file["db/b.jpg/descriptors"] = np.array([[0.5, 2, 3], [4, 5, 6]], np.float16).T
        file["db/b.jpg/keypoints"] = np.zeros((2, 2), np.float16)
        file.create_dataset(
            "a.jpg/descriptors", data=[[7], [8], [9]], dtype=">i4", compression="gzip"
        )
        file["db/circle"] = file["db"]

    with h5py.File(HERE / "external_link.h5", "w", libver="latest") as file:
        file["a.jpg"] = h5py.ExternalLink("tests/formats/data/hloc.h5", "/a.jpg")

    with h5py.File(HERE / "unwritten.h5", "w", libver="latest") as file:
        file.create_dataset("a.jpg/descriptors", (128, 20_000), np.float32, chunks=True)

    # Past 512 KiB of names, a group keeps them in a heap of several levels.
    content = io.BytesIO()
    with h5py.File(content, "w", libver="latest") as file:
        row = file.create_dataset(None, data=ROWS[:1])
        for at in range(1200):
            file[f"{at:0>900}.jpg"] = row
    (HERE / "many_names.h5.gz").write_bytes(gzip.compress(content.getvalue(), mtime=0))


def write_oriented_hloc() -> None:
    """hloc's SIFT: half-precision positions, with scales and with angles in degrees."""
    with h5py.File(HERE / "oriented.h5", "w", libver="latest") as file:
        file["a.jpg/descriptors"] = np.ones((3, 2), np.float16)
        file["a.jpg/keypoints"] = np.array([[1, 2], [3, 4]], np.float16)
        file["a.jpg/scales"] = np.array([1.5, 2.5], np.float16)
        file["a.jpg/oris"] = np.array([90, -90], np.float16)


def main() -> None:
    SAMPLES.mkdir(exist_ok=True)
    for syntax in ["yml", "xml", "json"]:
        write_opencv(syntax)
    write_hdf5_samples()
    write_numpy()
    write_odd_hdf5()
    write_oriented_hloc()
    lines = [f"  {json.dumps(name)}: {json.dumps(right)}" for name, right in manifest.items()]
    (HERE / "manifest.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
