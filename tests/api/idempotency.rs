//! `Idempotency-Key` on the routes that create vocabularies, collections and datasets.

use crate::support::*;

/// Each route, with a body that it accepts.
const ROUTES: [(&str, &str); 3] =
    [("/vocab", "1,2\n3,4\n"), ("/collections", ""), ("/datasets", "")];

#[test]
fn repeated_key_returns_the_resource_until_it_is_deleted() {
    let server = Server::on(Site::durable(), |_| {});
    let create = |server: &Server, (route, body): (&str, &'static str)| {
        server.post_with_key("key", &format!("{route}?name=a"), body).status(201)
    };
    let originals = ROUTES.map(|route| create(&server, route));
    let server = server.restart();
    for (route, original) in ROUTES.into_iter().zip(originals) {
        let location = original.header("location");
        let repeated = create(&server, route);
        assert_eq!(repeated.header("location"), location);
        assert_eq!(repeated.json(), original.json());
        assert_eq!(server.items(route.0).len(), 1);

        server.delete(&location).status(204);
        assert_ne!(create(&server, route).header("location"), location);
    }
}

#[test]
fn reused_key_with_a_different_request_is_rejected() {
    let server = Server::start();
    server.put(&format!("/aliases/a?vocab={}", id_of(&server.import("", "1\n"))), "").status(200);
    for (route, body) in ROUTES {
        server.post_with_key("key", route, body).status(201);
    }
    for (url, body) in [
        ("/vocab", "1,2\n3,5\n"),
        ("/vocab", "1\n2\n3\n4\n"),
        ("/vocab?metric=cosine", "1,2\n3,4\n"),
        ("/vocab?name=a", "1,2\n3,4\n"),
        ("/collections?name=a", ""),
        ("/collections?vocab=a", ""),
        ("/collections?metric=hamming", ""),
        ("/collections?max_features=10", ""),
        ("/datasets?name=a", ""),
    ] {
        server.post_with_key("key", url, body).problem(422, "idempotency_mismatch", &["new key"]);
    }
    assert_eq!(ROUTES.map(|(route, _)| server.items(route).len()), [2, 1, 1]);
}

#[test]
fn concurrent_duplicates_create_one_resource() {
    let server = Server::on(Site::durable(), |_| {});
    for (route, body) in ROUTES {
        for key in ["a", "b", "c"] {
            let create = |_| server.post_with_key(key, route, body).status(201).header("location");
            let locations = at_once(8, create);
            assert!(locations.iter().all(|location| *location == locations[0]), "{locations:?}");
        }
        assert_eq!(server.items(route).len(), 3);
    }
    assert_eq!(server.site.files().len(), 3, "each vocabulary has one file");
}

#[test]
fn failed_request_does_not_use_up_its_key() {
    let server = Server::start();
    server.post_with_key("key", "/collections?vocab=a", "").status(404);
    server.post_with_key("key", "/collections", "").status(201);
    let response = server.post_with_key(&"k".repeat(256), "/datasets", "");
    response.problem(400, "invalid_parameter", &["Idempotency-Key"]);
}

#[test]
fn repeated_key_returns_the_job_that_adds_a_dataset() {
    let server = Server::start();
    let dataset = server.post("/datasets", "").status(201).header("location");
    server.put(&format!("{dataset}/parts/a"), Rows::random(20, 4, 0).npy()).status(201);
    let add = |collection: &str| {
        let url = format!("{collection}/images?dataset={}&wait=60", id_of(&dataset));
        server.post_with_key("key", &url, "")
    };
    let collection = server.collection("");
    let locations = at_once(4, |_| add(&collection).status(202).header("location"));
    assert!(locations.iter().all(|location| *location == locations[0]), "{locations:?}");
    server.await_success(&locations[0]);
    add(&server.collection("")).problem(422, "idempotency_mismatch", &[id_of(&locations[0])]);
}

/// A retry may reach a node of another version, so these hashes must never change.
#[test]
fn stored_fingerprints_are_stable() {
    use sha2::{Digest, Sha256};

    let server = Server::on(Site::durable(), |_| {});
    for (route, body) in ROUTES {
        let options = if route == "/collections" { "&metric=cosine" } else { "" };
        server.post_with_key("key", &format!("{route}?name=a{options}"), body).status(201);
    }
    let export = server.download(&format!(
        "/vocab/{}/words?format=visword",
        text(&server.items("/vocab")[0]["id"])
    ));
    let hashed_bytes = [
        br#"["a",null,{"metric":"cosine"}]"#.to_vec(),
        br#""a""#.to_vec(),
        [&br#""a""#[..], &export].concat(),
    ];
    let expected = hashed_bytes.map(|bytes| {
        Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    });
    assert_eq!(server.site.sql("SELECT fingerprint FROM idempotency_keys ORDER BY kind"), expected);
}
