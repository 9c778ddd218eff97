"""The client behind reverse proxies that normalise paths or lose responses."""

import json
import shutil

import pytest
import visword
from harness import Node
from proxies import FaultyProxy, run_nginx
from visword import AddResult, ViswordWarning


@pytest.fixture
def node():
    with Node("--in-memory", "--api-key", "test-key") as node:
        yield node


@pytest.fixture
def nginx_client(node, tmp_path):
    if not shutil.which("nginx"):
        pytest.skip("nginx is not on PATH")
    with run_nginx(node.url, tmp_path) as url:
        yield visword.Client(url, key="test-key")


@pytest.fixture
def proxy(node):
    with FaultyProxy(node.url) as proxy:
        yield proxy


@pytest.fixture
def proxy_client(proxy):
    return visword.Client(proxy.url, key="test-key")


def count_items(node, path):
    response = node.expect(200, "GET", path, headers={"Authorization": "Bearer test-key"})
    return len(response.json()["items"])


def test_image_names_are_exact_behind_nginx(nginx_client, sift):
    collection = nginx_client.create_collection()
    names = ["/data/a.jpg", "data//a.jpg", f"../../{collection.id}", "..", ".", "a/", "?#%2F+ &=ü"]
    collection.add("data/a.jpg", sift[:50])
    for name in names:
        assert name not in collection
        with pytest.raises(ValueError, match="no image"):
            collection.remove(name)
        assert collection.add(name, sift[50:100]) == AddResult(1, 0, 0)
        assert name in collection and set(collection) == {name, "data/a.jpg"}
        collection.remove(name)
        assert list(collection) == ["data/a.jpg"]


def test_aliases_and_ids_address_nothing_else_behind_nginx(nginx_client, sift):
    production = nginx_client.build(sift[:50], words=2)
    other = nginx_client.build(sift[:50], words=3)
    collection = nginx_client.create_collection()
    production.alias("prod")
    for name in ["/prod", "x/../prod", "./prod", "prod/", "prod/words", "..", "prod?#%2F ü"]:
        with pytest.raises(visword.ServiceError, match="no alias"):
            nginx_client.vocabulary(name)
        other.alias(name)
        assert nginx_client.vocabulary(name).id == other.id
        assert nginx_client.vocabulary("prod").id == production.id
    assert nginx_client.collection(collection.id).id == collection.id
    for collection_id in [f"x/../{collection.id}", f"{collection.id}/images", ".", ""]:
        with pytest.raises(visword.ServiceError) as error:
            nginx_client.collection(collection_id)
        assert error.value.code == "collection_not_found"


@pytest.mark.parametrize("path", ["/jobs", "/vocab", "/collections"])
def test_retried_post_creates_one_resource(proxy, proxy_client, node, vocabulary, sift, path):
    create_resource = {
        "/jobs": lambda: proxy_client.build(sift[:50], words=2),
        "/vocab": lambda: proxy_client.upload(vocabulary),
        "/collections": proxy_client.create_collection,
    }[path]
    proxy.failing_method = "POST"
    first_resource = create_resource()
    assert count_items(node, path) == 1
    assert create_resource().id != first_resource.id
    first_key, retry_key, second_key = proxy.idempotency_keys
    assert first_key == retry_key != second_key


def test_503_without_retry_after_is_retried(proxy, proxy_client, node):
    proxy.failing_method = "POST"
    proxy.failure_headers = {}
    proxy_client.create_collection()
    assert len(proxy.idempotency_keys) == 2 and count_items(node, "/collections") == 1


def test_retried_delete_that_took_effect_succeeds(proxy, proxy_client, node, vocabulary, sift):
    collection = proxy_client.create_collection()
    collection.add("a", sift[:50])
    remote_vocabulary = proxy_client.upload(vocabulary)
    for delete in (lambda: collection.remove("a"), collection.delete, remote_vocabulary.delete):
        proxy.failing_method = "DELETE"
        delete()
        assert proxy.failing_method is None
        with pytest.raises(visword.ServiceError) as error:
            delete()
        assert error.value.status == 404
    proxy.failing_method = "DELETE"
    with pytest.raises(visword.ServiceError) as error:
        collection.remove("a")
    assert error.value.code == "collection_not_found"


def test_missing_image_is_an_error_after_busy_response(proxy, proxy_client):
    collection = proxy_client.create_collection()
    proxy.failing_method = "DELETE"
    proxy.failure_headers["Content-Type"] = "application/problem+json"
    proxy.failure_content = json.dumps({"code": "busy", "detail": "at capacity"}).encode()
    with pytest.raises(ValueError, match="no image"):
        collection.remove("a")


def test_retried_add_that_took_effect_is_not_reported_as_skipped(proxy, proxy_client, samples):
    collection = proxy_client.create_collection()
    proxy.failing_method = "PUT"
    with pytest.warns(ViswordWarning, match="retried"):
        assert collection.add("query", samples / "query.jpg") == AddResult(1, 0, 0)
    proxy.failing_method = "POST"
    with pytest.warns(ViswordWarning, match="retried"):
        assert collection.add_all(samples / "photos") == AddResult(12, 0, 0)
    assert len(collection) == 13
