"""List the photos in a folder that show the same thing as each of the others."""

import argparse
import os

import visword


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--top", type=int, default=3, help="the most photos to list for each")
    parser.add_argument("--url", help="use this service, and not this process")
    parser.add_argument("--words", type=int, help="default: one for every 80 descriptors")
    arguments = parser.parse_args()

    photos: visword.Collection | visword.RemoteCollection = visword.Collection()
    if arguments.url:
        photos = visword.Client(
            arguments.url, os.environ.get("VISWORD_API_KEY")
        ).create_collection()
    photos.add_all(arguments.folder)
    if arguments.words:
        photos.retrain(words=arguments.words)
    for name in photos:
        found = photos.search(image=name, k=arguments.top)
        print(
            f"{name}:",
            ", ".join(f"{it.image} ({it.inliers} inliers)" for it in found if it.verified),
        )


if __name__ == "__main__":
    main()
