"""Threads, signals, forks, pickles and copies."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import visword

# No bound prunes these, so their exact tree takes many seconds.
SLOW = np.random.default_rng(0).standard_normal((100_000, 128), np.float32)


@pytest.mark.parametrize(
    "work",
    [
        lambda show: visword.Vocabulary.build(SLOW, exact=True, progress=show),
        lambda show: visword.linkage(SLOW, progress=show),
        lambda show: visword.Vocabulary(SLOW).nearest(SLOW[::-1] + 1, progress=show),
    ],
)
def test_a_signal_from_another_thread_stops_the_work_early(work):
    """That thread can run only if the GIL is released."""
    # A process that a shell started in the background ignores this signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shares, begun = [], threading.Event()

    def interrupt():
        begun.wait()
        os.kill(os.getpid(), signal.SIGINT)

    def show(done):
        shares.append(done)
        begun.set()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        work(show)
    assert max(shares) < 0.5


def test_progress_rises_to_one_and_can_be_a_bar(capsys):
    shares = []
    visword.linkage(SLOW[:20_000], progress=shares.append)
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1
    visword.Vocabulary.build(SLOW[:100], progress=True)
    assert "100%" in capsys.readouterr().err


def everything(vocabulary, remote, rows):
    return [
        vocabulary.nearest(rows[0])[0],
        vocabulary.nearest(rows)[0],
        remote.nearest(rows)[0],
        visword.Vocabulary.build(rows, words=9).words,
        visword.linkage(rows),
    ]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["fork", "spawn", "threads"])
def test_children_and_threads_get_the_parents_answers(client, sift, kind):
    vocabulary = visword.Vocabulary.build(sift, normalize="rootsift")
    arguments = (vocabulary, client.upload(vocabulary), sift[:3000])
    expected = everything(*arguments)
    if kind == "threads":
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda _: everything(*arguments), range(8)))
    else:
        with multiprocessing.get_context(kind).Pool(2) as pool:
            answers = pool.starmap_async(everything, [arguments] * 4).get(timeout=120)
    for answer in answers:
        np.testing.assert_equal(answer, expected)


def test_objects_pickle(samples):
    built = visword.Vocabulary.build(SLOW[:30_000], words=20)
    copy = pickle.loads(pickle.dumps(built))
    assert (copy.id, copy.stats, copy.options) == (built.id, built.stats, built.options)
    np.testing.assert_array_equal(copy.labels, built.labels)
    photos = visword.Collection(max_features=300)
    for _ in range(2):
        photos = pickle.loads(pickle.dumps(photos))
        photos.add_all(samples / "photos")
    found = photos.search(samples / "query.jpg")
    assert found[0].verified and pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_c_ordered_rows_are_not_copied_and_only_numpy_is_needed(dtype):
    script = f"""
import resource, sys, numpy as np, visword
rows = np.ones((2_000_000, 128), "{dtype}")
rows[:, 0] = np.arange(len(rows)) % 251
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
before = peak()
visword.Vocabulary.build(rows, words=16).nearest(rows)
assert peak() - before < rows.nbytes / 3, peak() - before
assert not {{"scipy", "sklearn", "pandas"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_configure_sets_the_threads_and_refuses_nonsense():
    script = """
import os, visword
visword.configure(threads=5)
before = len(os.listdir("/proc/self/task"))
visword.linkage([[0], [1]])
assert len(os.listdir("/proc/self/task")) - before == 5
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with pytest.raises(ValueError, match="threads must be"):
        visword.configure(threads=0)
