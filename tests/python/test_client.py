import time

import numpy as np
import pytest
import visword
from harness import Node


def test_a_vocabulary_moves_to_the_service_and_back(client, vocabulary, sift):
    remote = client.upload(vocabulary)
    assert remote.download().id == vocabulary.id and remote.labels is None
    np.testing.assert_array_equal(remote.idf, vocabulary.idf)
    remote.alias("moved")
    opened = client.vocabulary("moved")
    client.build(parent=client.build(sift[:99]), words=2).alias("moved")
    np.testing.assert_array_equal(opened.nearest(sift[:9]), vocabulary.nearest(sift[:9]))
    remote.delete()
    with pytest.raises(visword.ServiceError) as refusal:
        opened.nearest(sift[:9])
    assert (refusal.value.status, refusal.value.code) == (404, "vocabulary_not_found")


def test_a_refusal_arrives_though_the_body_was_not_read(client):
    rows = np.zeros((500_000, 128), np.uint8)
    with pytest.raises(ValueError, match="max-upload"):
        client.build(rows)
    with pytest.raises(visword.ServiceError, match="key"):
        visword.Client(client._service.url, key="wrong").build(rows[:200_000])
    assert "test-key" not in repr(client)


def test_a_failed_job_raises_its_error(client):
    with pytest.raises(ValueError, match="distinct"):
        client.build(np.ones((9, 2)), words=3)


def test_a_connection_that_the_service_closed_is_replaced():
    with Node("--in-memory", "--keep-alive", 1) as node:
        vocabulary = visword.Client(node.url).build([[1], [5]], words=2)
        time.sleep(1.5)
        assert vocabulary.nearest([4])[0].tolist() == [[1]]


def test_an_interrupted_build_is_cancelled():
    def interrupt(_):
        raise KeyboardInterrupt

    rows = np.random.default_rng(0).random((100_000, 64), np.float32)
    with Node("--in-memory") as node:
        with pytest.raises(KeyboardInterrupt):
            visword.Client(node.url).build(rows, exact=True, progress=interrupt)
        assert [job["state"] for job in node.items("/jobs")] == ["cancelled"]
