"""Write the sample files from photos that scikit-image bundles: SIFT rows, and views to search.

Needs numpy, opencv-python-headless and scikit-image.
"""

from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt
import skimage.data

HERE = Path(__file__).parent
PHOTOS = ["astronaut", "camera", "chelsea", "coffee", "rocket", "brick", "grass", "gravel"]
ROWS_PER_PHOTO = 600
ROWS_PER_IMAGE = 100
SCENES = ["astronaut", "chelsea", "coffee", "rocket"]
VIEW_SIZE = (400, 300)
# Each view's turn in degrees, zoom, slant, centre as shares of the photo, and brightness.
VIEWS = {
    "1": (0, 1.0, 0.0, (0.5, 0.5), 1.0),
    "2": (12, 1.4, 0.25, (0.45, 0.5), 0.8),
    "3": (-18, 1.55, -0.2, (0.53, 0.48), 1.15),
}
QUERY = (28, 1.9, 0.15, (0.42, 0.36), 0.9)


def sift(name: str) -> npt.NDArray[np.uint8]:
    """Return the descriptors of a photo's keypoints, strongest first."""
    photo = getattr(skimage.data, name)()
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo
    keypoints, descriptors = cv2.SIFT.create().detectAndCompute(grey, None)
    order = np.argsort([-keypoint.response for keypoint in keypoints], kind="stable")
    return np.asarray(descriptors, dtype=np.uint8)[order]


def write_view(
    path: Path, name: str, view: tuple[float, float, float, tuple[float, float], float]
) -> None:
    """Write a photo as another camera might have seen it."""
    turn, zoom, slant, (across, down), brightness = view
    photo = cv2.cvtColor(getattr(skimage.data, name)(), cv2.COLOR_RGB2BGR)
    (height, width), (wide, high) = photo.shape[:2], VIEW_SIZE
    turned = np.eye(3)
    turned[:2] = cv2.getRotationMatrix2D((0, 0), turn, zoom * max(wide / width, high / height))
    to_centre = np.array([[1, 0, -across * width], [0, 1, -down * height], [0, 0, 1]])
    slanted = np.array([[1, 0, 0], [0, 1, 0], [slant / wide, 0, 1]])
    to_corner = np.array([[1, 0, wide / 2], [0, 1, high / 2], [0, 0, 1]])
    whole = to_corner @ slanted @ turned @ to_centre
    seen = cv2.warpPerspective(photo, whole, VIEW_SIZE, borderMode=cv2.BORDER_REFLECT)
    path.parent.mkdir(exist_ok=True)
    lit = cv2.convertScaleAbs(seen, alpha=brightness)
    cv2.imwrite(str(path), lit, [cv2.IMWRITE_JPEG_QUALITY, 80])


def main() -> None:
    for scene in SCENES:
        for number, view in VIEWS.items():
            write_view(HERE / f"photos/{scene}-{number}.jpg", scene, view)
    write_view(HERE / "query.jpg", "astronaut", QUERY)
    photos = {name: sift(name) for name in PHOTOS}
    np.save(HERE / "sift.npy", np.vstack([rows[:ROWS_PER_PHOTO] for rows in photos.values()]))
    strongest = {name: rows[:ROWS_PER_IMAGE] for name, rows in photos.items()}
    np.savez_compressed(HERE / "photos.npz", allow_pickle=False, **strongest)
    unseen = photos["astronaut"][ROWS_PER_PHOTO]
    (HERE / "query.csv").write_text(",".join(map(str, unseen)) + "\n")


if __name__ == "__main__":
    main()
