"""Compares collections with a model while many clients change them and nodes are killed.

The model maps each image's name to its content. A client reserves some names, sends concurrent
requests for them, and checks that the responses and a later search agree with a serial order of
those requests. A request without a response may be absent from that order, but never partial.
Every request must get a response in time, none may get a 500, and the rows of a deleted or
replaced image must be erased from the stored files.

The first phase has no kills, since a restart would hide a deadlock or a leaked file. The seed
fixes each client's operations, but not their interleaving. Run `--storage postgres` under servers.sh.
"""

import argparse
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass

from deployments import PostgresDeployment, SqliteDeployment
from marked_images import ROW_COUNT, encode_image, encode_images, find_content_ids

DEPLOYMENTS = {"sqlite": SqliteDeployment, "postgres": PostgresDeployment}
# A word that is trained from one row equals that row. Normalized words never contain the marker.
COLLECTION_OPTIONS = "metric=l2&normalize=l2"
# With verify=0, an image scores at least 1 against its own rows, and about 0 against other rows.
MIN_SELF_SCORE = 0.9
PACK_IMAGE_COUNT = 40
# Eight segments of similar size are merged.
MERGE_SEGMENT_COUNT = 8
# Seconds that a killed worker's job waits for its lease to expire.
LEASE_SECONDS = 20
# Seconds that a node without kills may take to remove its temporary files.
CLEANUP_TIMEOUT = 10


@dataclass
class Change:
    method: str
    path: str
    # The new content id of each name, or None for a delete.
    writes: dict
    body: bytes | None = None
    # None if the change may or may not have taken effect.
    response: object = None

    def is_response_consistent(self, state):
        """Whether the response is right for a change that was applied to `state`."""
        if self.response is None:
            return True
        existing_count = sum(state[name] is not None for name in self.writes)
        if self.method == "DELETE":
            return self.response.status == (204 if existing_count else 404)
        if self.method == "PUT":
            return self.response.status == (200 if existing_count else 201)
        return self.response.status == 200 and self.response.json()["replaced"] == existing_count

    def __repr__(self):
        response = self.response and (self.response.status, self.response.body[:300])
        return f"{self.method} {self.writes} -> {response}"


def compute_possible_states(initial_state, changes):
    """Returns the final state of each serial order that is consistent with the responses."""
    states = [] if any(change.response for change in changes) else [initial_state]
    for index, change in enumerate(changes):
        if change.is_response_consistent(initial_state):
            remaining = changes[:index] + changes[index + 1 :]
            states += compute_possible_states(initial_state | change.writes, remaining)
    return states


class CollectionModel:
    """The expected contents of one collection. Only the client that reserved a name changes it."""

    def __init__(self, collection_id, name_count, word_counts):
        self.id = collection_id
        self.path = f"/collections/{collection_id}"
        self.word_counts = word_counts
        self.shared_names = [f"image-{index}" for index in range(name_count)]
        self.contents = {}
        self.reserved_names = set()
        self.lock = threading.Lock()

    @contextmanager
    def reserve_names(self, generator, max_count):
        with self.lock:
            available = [name for name in self.shared_names if name not in self.reserved_names]
            names = generator.sample(available, min(max_count, len(available)))
            self.reserved_names.update(names)
        yield names
        with self.lock:
            self.reserved_names.difference_update(names)

    def get_state(self, names):
        with self.lock:
            return {name: self.contents.get(name) for name in names}

    def update_state(self, state):
        with self.lock:
            self.contents.update(state)

    def get_images(self):
        return {name: content_id for name, content_id in self.contents.items() if content_id}


class ModelTest:
    """The state that all clients share."""

    def __init__(self, deployment, options):
        self.deployment = deployment
        self.options = options
        self.content_ids = itertools.count(1)
        self.kill_probability = 0
        self.has_failed = False
        self.collections = []
        # Contents whose delete or replacement was acknowledged.
        self.removed_ids = set()
        # Contents that a change without a response may have left in a file until recovery.
        self.interrupted_ids = set()
        self.content_ids_by_file = {}
        self.latencies = {}
        self.events = []

    def check_acknowledged_erasure(self, collection):
        """A concurrent change may still have a temporary copy, so this reads referenced files."""
        removed_ids = self.removed_ids.copy()
        names = self.deployment.list_referenced_files(collection.id)
        unread_names = [name for name in names if name not in self.content_ids_by_file]
        for name, content in self.deployment.read_files(unread_names).items():
            self.content_ids_by_file[name] = find_content_ids(content)
        for name in names:
            remaining_ids = self.content_ids_by_file.get(name, set()) & removed_ids
            assert not remaining_ids, (
                f"{name} has the rows of {remaining_ids} after their removal was acknowledged"
            )

    def check_final_erasure(self, read_files, timeout):
        """Waits until the files have the rows of all live images, and no others."""
        live_ids = set()
        for collection in self.collections:
            live_ids.update(collection.get_images().values())
        deadline = time.monotonic() + timeout
        while True:
            stored = {name: find_content_ids(content) for name, content in read_files().items()}
            remaining = {name: ids - live_ids for name, ids in stored.items() if ids - live_ids}
            missing_ids = live_ids.difference(*stored.values())
            if not remaining and not missing_ids:
                return
            assert time.monotonic() < deadline, (
                f"after {timeout} s, files have the rows of removed images: {remaining}; "
                f"live images in no file: {missing_ids}"
            )
            time.sleep(0.5)


class Client:
    """Sends seeded random operations, and checks their results against the model."""

    def __init__(self, test, seed):
        self.test = test
        self.deployment = test.deployment
        self.generator = random.Random(seed)

    def choose_node(self):
        return self.generator.randrange(2)

    def send_once(self, method, path, body=None):
        return self.deployment.send_request(self.choose_node(), method, path, body).read_response()

    def send_with_retries(self, method, path, body=None, statuses=(200,)):
        deadline = time.monotonic() + self.deployment.timeout
        while not (response := self.send_once(method, path, body)):
            assert time.monotonic() < deadline, f"{method} {path} is still unavailable"
            time.sleep(0.05)
        assert response.status in statuses, (method, path, response.status, response.body)
        return response

    def list_items(self, path):
        page = self.send_with_retries("GET", f"{path}?limit=1000").json()
        items = page["items"]
        while page["next"]:
            page = self.send_with_retries("GET", f"{path}?limit=1000&after={page['next']}").json()
            items += page["items"]
        return items

    def create_collection(self, options):
        response = self.send_with_retries("POST", f"/collections?{options}", statuses=(201,))
        return response.json()["id"]

    def wait_for_jobs(self, predicate):
        """Returns the jobs that satisfy `predicate`, once all of them have finished."""
        deadline = time.monotonic() + self.deployment.timeout + 3 * LEASE_SECONDS
        while True:
            jobs = [job for job in self.list_items("/jobs") if predicate(job)]
            unfinished = [job for job in jobs if job["state"] in ("queued", "running")]
            if not unfinished:
                return jobs
            assert time.monotonic() < deadline, f"jobs did not finish: {unfinished}"
            self.send_with_retries("GET", f"/jobs/{unfinished[0]['id']}?wait=1")

    def search_state(self, collection, candidates):
        """Returns the content id of each name, of its `candidates`, from a single search."""
        state = dict.fromkeys(name for name, _ in candidates)
        queries = {
            f"{name}/{content_id}": content_id for name, content_id in candidates if content_id
        }
        if not queries:
            return state
        path = f"{collection.path}/search?k=3&verify=0"
        results = self.send_with_retries("POST", path, encode_images(queries)).json()["queries"]
        assert len(results) == len(queries)
        for result in results:
            name = result["name"].split("/")[0]
            matches = [match for match in result["matches"] if match["score"] >= MIN_SELF_SCORE]
            if matches:
                assert [match["image"] for match in matches] == [name], result
                assert state[name] is None, f"{name} has two contents at once: {results}"
                state[name] = queries[result["name"]]
        return state

    def build_put(self, collection, name, content_id=None):
        content_id = content_id or next(self.test.content_ids)
        path = f"{collection.path}/images/{name}"
        return Change("PUT", path, {name: content_id}, encode_image(content_id))

    def build_post(self, collection, names):
        writes = {name: next(self.test.content_ids) for name in names}
        return Change("POST", f"{collection.path}/images", writes, encode_images(writes))

    def build_delete(self, collection, name):
        return Change("DELETE", f"{collection.path}/images/{name}", {name: None})

    def kill_randomly(self, node_index, latency_key):
        """With `kill_probability`, kills the node at a random point of the requests in flight."""
        if self.generator.random() >= self.test.kill_probability:
            return False
        time.sleep(self.generator.uniform(0, self.test.latencies.get(latency_key, 0.02)))
        self.deployment.kill_node(node_index)
        return True

    def apply_changes(self, collection, groups, node_index=None, while_in_flight=None):
        """Sends all changes at once, and updates the model. Different `groups` share no name."""
        changes = [change for group in groups for change in group]
        initial_state = collection.get_state(name for change in changes for name in change.writes)
        requests = []
        for change in changes:
            target_index = self.choose_node() if node_index is None else node_index
            requests.append(
                self.deployment.send_request(target_index, change.method, change.path, change.body)
            )
        sent_at = time.monotonic()
        latency_key = (changes[0].method, len(changes))
        was_killed = self.kill_randomly(target_index, latency_key)
        if while_in_flight:
            while_in_flight()
        for change, request in zip(changes, requests, strict=True):
            change.response = request.read_response()
            self.test.events.append("acknowledged" if change.response else "interrupted")
        if not was_killed and all(change.response for change in changes):
            self.test.latencies[latency_key] = min(time.monotonic() - sent_at, 1)

        writes = [write for change in changes for write in change.writes.items()]
        state = self.search_state(collection, [*initial_state.items(), *writes])
        removed_ids = set()
        for group in groups:
            before = {name: initial_state[name] for change in group for name in change.writes}
            after = {name: state[name] for name in before}
            assert after in compute_possible_states(before, group), (
                f"no serial order of {group} leads from {before} to {after}"
            )
            content_ids = set(before.values()).union(*(change.writes.values() for change in group))
            if all(change.response for change in group):
                removed_ids |= content_ids - {None, *after.values()}
            else:
                self.test.interrupted_ids |= content_ids
        collection.update_state(state)
        if removed_ids:
            self.test.removed_ids |= removed_ids - self.test.interrupted_ids
            self.test.check_acknowledged_erasure(collection)

    def put_image(self, collection, names):
        self.apply_changes(collection, [[self.build_put(collection, names[0])]])

    def put_images_to_merge(self, collection, names):
        self.apply_changes(collection, [[self.build_put(collection, name)] for name in names])

    def post_images(self, collection, names):
        change = self.build_post(collection, names)
        before = collection.get_state(names)

        def check_atomic_visibility():
            state = self.search_state(collection, [*before.items(), *change.writes.items()])
            assert state in (before, change.writes), f"a search saw part of {change}: {state}"

        self.apply_changes(collection, [[change]], while_in_flight=check_atomic_visibility)

    def delete_images(self, collection, names):
        self.apply_changes(collection, [[self.build_delete(collection, name)] for name in names])

    def delete_pair_from_pack(self, collection, names):
        self.apply_changes(collection, [[self.build_post(collection, names)]])
        self.delete_images(collection, names[:2])

    def race_on_name(self, collection, names):
        """Sends two conflicting changes at once. One may store the content that the name has."""
        name = names[0]
        candidates = [
            self.build_put(collection, name),
            self.build_put(collection, name, collection.get_state(names)[name]),
            self.build_post(collection, names),
            self.build_delete(collection, name),
            self.build_delete(collection, name),
        ]
        self.apply_changes(collection, [self.generator.sample(candidates, 2)])

    def search_images(self, collection, names):
        expected = collection.get_state(names)
        assert self.search_state(collection, expected.items()) == expected
        for name, content_id in expected.items():
            path = f"{collection.path}/search?image={name}"
            self.send_with_retries("GET", path, statuses=(200 if content_id else 404,))

    def retrain_collection(self, collection, _names):
        """Does not wait for the job, so that this client's next operations overlap with it."""
        word_count = self.generator.choice(collection.word_counts)
        node_index = self.choose_node()
        path = f"/jobs?collection={collection.id}&words={word_count}"
        response = self.deployment.send_request(node_index, "POST", path).read_response()
        if response and response.status != 202:
            assert response.json()["code"] == "unsuitable_rows", response.body
        self.kill_randomly(node_index, "job")

    def add_dataset(self, collection, names):
        before = collection.get_state(names)
        writes = {name: next(self.test.content_ids) for name in names}
        dataset_id = self.send_with_retries("POST", "/datasets", statuses=(201,)).json()["id"]
        for name, content_id in writes.items():
            path = f"/datasets/{dataset_id}/parts/{name}"
            self.send_with_retries("PUT", path, encode_image(content_id), statuses=(200, 201))
        node_index = self.choose_node()
        path = f"{collection.path}/images?dataset={dataset_id}"
        request = self.deployment.send_request(node_index, "POST", path)
        self.kill_randomly(node_index, "job")
        response = request.read_response()
        # A dataset keeps its own copy of the rows until it is deleted.
        self.send_with_retries("DELETE", f"/datasets/{dataset_id}", statuses=(204, 404))
        if response:
            assert response.status == 202, response.body
            [job] = self.wait_for_jobs(lambda job: job["id"] == response.json()["id"])
            expected_states = [writes if job["state"] == "succeeded" else before]
        else:
            self.wait_for_jobs(lambda job: job["kind"] == "add")
            expected_states = [before, writes]
        state = self.search_state(collection, [*before.items(), *writes.items()])
        assert state in expected_states, f"a dataset add led to {state}, not {expected_states}"
        collection.update_state(state)

    def add_packs(self, collection, names):
        for start in range(0, len(names), PACK_IMAGE_COUNT):
            change = self.build_post(collection, names[start : start + PACK_IMAGE_COUNT])
            self.apply_changes(collection, [[change]])

    def delete_burst(self, collection, image_count, while_in_flight=None):
        """Adds images in packs, and sends a delete for three of every four to one node at once."""
        names = [f"burst-{next(self.test.content_ids)}" for _ in range(image_count * 4 // 3)]
        self.add_packs(collection, names)
        deleted_names = self.generator.sample(names, image_count)
        groups = [[self.build_delete(collection, name)] for name in deleted_names]
        self.apply_changes(collection, groups, 0, while_in_flight)

    def run_operations(self, executor):
        """Returns the futures of the dataset adds, which may have to wait for a lease to expire."""
        operations = [
            operation
            for name, operation in OPERATIONS.items()
            if name not in self.test.options.exclude
        ]
        weights = [weight for _, _, weight in operations]
        count = self.test.options.operations
        futures = []
        for method, name_count, _ in self.generator.choices(operations, weights, k=count):
            if self.test.has_failed:
                break
            [collection] = self.generator.choices(self.test.collections, [3, 1])
            client = Client(self.test, self.generator.random())
            if method is Client.add_dataset:
                futures.append(
                    executor.submit(client.run_operation, method, collection, name_count)
                )
            else:
                client.run_operation(method, collection, name_count)
        return futures

    def run_operation(self, method, collection, name_count):
        with collection.reserve_names(self.generator, name_count) as names:
            if names or name_count == 0:
                method(self, collection, names)
                self.test.events.append(method.__name__)

    def check_jobs(self):
        for job in self.wait_for_jobs(lambda job: True):
            if job["state"] == "failed":
                # Concurrent deletes can leave a retraining with fewer rows than words.
                allowed_codes = ["unsuitable_rows"] if job["kind"] == "retrain" else []
                allowed_codes += ["worker_died"] if self.deployment.killed_processes else []
                assert job["error"]["code"] in allowed_codes, job
            assert job["state"] != "cancelled" or job["kind"] == "retrain", job

    def check_final_state(self, collection):
        """Compares with the model, and with a new collection of the same words and images."""
        images = collection.get_images()
        listed_names = [image["name"] for image in self.list_items(f"{collection.path}/images")]
        assert listed_names == sorted(images), set(listed_names) ^ set(images)
        description = self.send_with_retries("GET", collection.path).json()
        assert description["images"] == len(images), description
        assert description["rows"] == ROW_COUNT * len(images), description
        if not images:
            return
        assert self.search_state(collection, images.items()) == images

        reference = f"/collections/{self.create_collection('vocab=' + description['vocab_id'])}"
        self.send_with_retries("POST", f"{reference}/images", encode_images(images))
        queries = encode_images(images)
        # `pairs` reads every image's stored rows, so it also checks the rewritten packs.
        for method, path, body in [
            ("POST", "search?k=5&verify=0", queries),
            ("POST", "search?k=2&verify=5", queries),
            ("GET", "pairs?k=5&verify=0", None),
        ]:
            expected = self.send_with_retries(method, f"{reference}/{path}", body).body
            for node_index in range(len(self.deployment.nodes)):
                arguments = (node_index, method, f"{collection.path}/{path}", body)
                response = self.deployment.send_request(*arguments).read_response()
                assert response and response.body == expected, (
                    f"{path} on node {node_index} differs from a new collection's"
                )
        self.send_with_retries("DELETE", reference, statuses=(204,))


# The method, the number of names that it reserves, and its relative frequency.
OPERATIONS = {
    "put": (Client.put_image, 1, 4),
    "merge": (Client.put_images_to_merge, MERGE_SEGMENT_COUNT, 1),
    "post": (Client.post_images, 6, 3),
    "dataset": (Client.add_dataset, 3, 1),
    "delete": (Client.delete_images, 3, 4),
    "delete-pair": (Client.delete_pair_from_pack, 6, 2),
    "race": (Client.race_on_name, 2, 3),
    "search": (Client.search_images, 3, 2),
    "retrain": (Client.retrain_collection, 0, 1),
}


def run_phase(test, phase_name):
    options = test.options
    seed = f"{options.seed}/{phase_name}"
    clients = [Client(test, f"{seed}/{index}") for index in range(options.clients)]
    with ThreadPoolExecutor(options.clients * (options.operations + 1) + 1) as executor:
        futures = [executor.submit(client.run_operations, executor) for client in clients]
        if options.burst_size:
            burst = Client(test, f"{seed}/burst").delete_burst
            futures.append(executor.submit(burst, test.collections[0], options.burst_size))
        try:
            for future in as_completed(futures):
                for dataset_add in future.result() or []:
                    dataset_add.result()
        except BaseException:
            test.has_failed = True
            raise


def check_quiescent_state(test, client):
    deployment = test.deployment
    client.check_jobs()
    if deployment.killed_processes or deployment.unavailable_responses:
        test.check_final_erasure(deployment.read_files_after_recovery, deployment.erasure_timeout)
    else:
        test.check_final_erasure(deployment.read_all_files, CLEANUP_TIMEOUT)
    for collection in test.collections:
        client.check_final_state(collection)


def run_test(deployment, options):
    test = ModelTest(deployment, options)
    client = Client(test, options.seed)
    large = CollectionModel(client.create_collection(COLLECTION_OPTIONS), 120, range(10, 40))
    # This one often loses its last image, and with it its words.
    small = CollectionModel(client.create_collection(COLLECTION_OPTIONS), 3, [1, 2])
    test.collections = [large, small]
    client.add_packs(large, large.shared_names)

    run_phase(test, "without kills")
    assert test.events.count("acknowledged") > test.events.count("interrupted"), "too many 503s"
    check_quiescent_state(test, client)
    if options.kill_probability:
        test.kill_probability = options.kill_probability
        run_phase(test, "with kills")
        test.kill_probability = 0

        def kill_without_restart():
            time.sleep(client.generator.uniform(0.01, 0.05))
            deployment.kill_node(0, keep_down=True)

        # No later change rewrites these packs, so only recovery can erase their rows.
        client.delete_burst(large, 2 * PACK_IMAGE_COUNT, kill_without_restart)
        check_quiescent_state(test, client)
    print(
        f"{len(deployment.killed_processes)} kills, "
        f"{len(deployment.unavailable_responses)} responses of 503, "
        f"{dict(sorted(Counter(test.events).items()))}"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--storage", choices=DEPLOYMENTS, default="sqlite")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--operations", type=int, default=12, help="for each client and phase")
    parser.add_argument("--burst-size", type=int, default=600, help="deletes at once; 0 for none")
    parser.add_argument("--kill-probability", type=float, default=0.1, help="for each change")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for each response")
    parser.add_argument("--exclude", nargs="+", choices=OPERATIONS, default=[])
    options = parser.parse_args()
    print(f"storage={options.storage} seed={options.seed}", flush=True)
    with DEPLOYMENTS[options.storage](options.timeout) as deployment:
        deployment.start()
        run_test(deployment, options)


if __name__ == "__main__":
    main()
