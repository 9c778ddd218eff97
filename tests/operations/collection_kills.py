"""Kills the service with SIGKILL while images are added, replaced, removed and indexed again."""

import argparse
import itertools
import random
import tempfile
import time

import numpy as np
import requests
from common import Node, repeating

GROUPS = 8
IMAGES_PER_GROUP = 3


def image(seed):
    generator = np.random.default_rng(seed)
    rows, keypoints = generator.integers(0, 256, (80, 32)), generator.integers(0, 500, (80, 2))
    return {"descriptors": rows.tolist(), "keypoints": keypoints.tolist()}


class Trial:
    """Each group of images is replaced as a whole, so its content tells which request came last."""

    def __init__(self, node):
        self.node, self.seeds = node, itertools.count(step=IMAGES_PER_GROUP)
        self.path = node.expect(201, "POST", "/collections?metric=l2").headers["Location"]
        self.held = [None] * GROUPS
        self.changes = self.interrupted = 0

    def insist(self, method, path, **options):
        for _ in range(6000):
            try:
                return self.node.call(method, path, **options)
            except requests.RequestException:
                time.sleep(0.01)
        raise AssertionError("the service did not come back")

    def images(self, group, seed):
        return {f"{group}-{at}": image(seed + at) for at in range(IMAGES_PER_GROUP)}

    def found(self, images):
        """For each image, whether a search finds it under its own name."""
        reply = self.insist("POST", f"{self.path}/search?k=1", json=images)
        assert reply.ok, reply.text
        return [
            any(match["verified"] and match["image"] == query["name"] for match in query["matches"])
            for query in reply.json()["queries"]
        ]

    def change(self, groups):
        group, seed = random.choice(groups), next(self.seeds)
        before, images = self.held[group], self.images(group, seed)
        assert before is None or all(self.found(before)), "an acknowledged image is lost"
        try:
            self.node.expect(200, "POST", f"{self.path}/images", json=images)
            is_added = True
        except requests.RequestException:
            self.interrupted += 1
            is_added = any(self.found(images))
        assert self.found(images) == [is_added] * IMAGES_PER_GROUP, "only some were added"
        assert not (is_added and before and any(self.found(before))), "a replaced image is back"
        self.held[group] = images if is_added else before
        self.changes += is_added
        if is_added and random.random() < 0.3:
            for name in images:
                assert self.insist("DELETE", f"{self.path}/images/{name}").status_code in (204, 404)
            assert not any(self.found(images)), "a removed image is back"
            self.held[group] = None

    def retrain(self):
        collection = self.path.split("/")[-1]
        reply = self.insist(
            "POST", f"/jobs?collection={collection}&words={random.randint(5, 30)}&wait=60"
        )
        assert reply.status_code == 202 or "rows" in reply.text, reply.text
        time.sleep(0.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder, Node("--data-dir", folder) as node:
        trial = Trial(node)
        halves = [lambda first=first: trial.change(range(first, GROUPS, 2)) for first in (0, 1)]
        with repeating(*halves, trial.retrain):
            for _ in range(kills):
                time.sleep(random.uniform(0.05, 0.4))
                node.kill()
                node.start()
        held = [images for images in trial.held if images]
        assert all(all(trial.found(images)) for images in held)
        assert node.get(trial.path).json()["images"] == len(held) * IMAGES_PER_GROUP
    assert trial.changes > 0 and trial.interrupted > 0
    print(
        f"{kills} kills interrupted {trial.interrupted} requests, and lost none of {trial.changes} changes"
    )


if __name__ == "__main__":
    main()
