//! The routes that take the name of an image, a part or an alias as a query parameter.

use url::form_urlencoded::byte_serialize;

use crate::support::*;

/// Distinct names that path normalisation or wrong decoding would change or merge.
const NAMES: [&str; 10] =
    ["/a.jpg", "a.jpg", "b//a.jpg", "b/a.jpg", "..", "../../c", "d e", "d+e", "f?g&h=i#j", "%2Fé"];

fn format_url(route: &str, name: &str) -> String {
    format!("{route}?name={}", byte_serialize(name.as_bytes()).collect::<String>())
}

/// Creates, reads and deletes a resource under each of `NAMES`, one at a time.
fn assert_names_are_distinct(server: &Server, route: &str, list: &str, not_found_code: &str) {
    for (index, name) in NAMES.into_iter().enumerate() {
        let body = Rows::random(index + 1, 4, 0).npy();
        server.put(&format_url(route, name), body).status(201);
    }
    for (index, name) in NAMES.into_iter().enumerate() {
        let url = format_url(route, name);
        let resource = server.get(&url).ok();
        assert_eq!(resource["name"], name);
        assert_eq!(resource["rows"], index + 1);
        server.delete(&url).status(204);
        server.get(&url).problem(404, not_found_code, &[name]);
        assert_eq!(server.items(list).len(), NAMES.len() - index - 1);
    }
}

#[test]
fn image_names_in_query_are_not_normalised() {
    let server = Server::start();
    let collection = server.collection("");
    let route = format!("{collection}/image");
    assert_names_are_distinct(&server, &route, &format!("{collection}/images"), "image_not_found");
}

#[test]
fn part_names_in_query_are_not_normalised() {
    let server = Server::start();
    let dataset = server.post("/datasets", "").status(201).header("location");
    let route = format!("{dataset}/part");
    assert_names_are_distinct(&server, &route, &format!("{dataset}/parts"), "part_not_found");
}

#[test]
fn alias_names_in_query_are_not_normalised() {
    let server = Server::start();
    let vocabulary = server.import("", "1\n2\n");
    let vocab_id = id_of(&vocabulary);
    for name in NAMES {
        server.put(&format!("{}&vocab={vocab_id}", format_url("/alias", name)), "").status(200);
    }
    for name in NAMES {
        let url = format_url("/alias", name);
        assert_eq!(server.get(&url).ok()["name"], name);
        server.delete(&url).status(204);
        server.get(&url).problem(404, "alias_not_found", &[name]);
    }
}

#[test]
fn query_and_path_routes_address_the_same_image() {
    let server = Server::start();
    let collection = server.collection("");
    let photo = include_bytes!("../../samples/query.jpg").as_slice();
    let url = format!("{collection}/image?max_features=50&name=day+1/a.jpg");
    assert_eq!(server.put(&url, photo).status(201).json()["rows"], 50);
    assert_eq!(server.get(&format!("{collection}/images/day%201/a.jpg")).ok()["rows"], 50);
    assert_eq!(
        server.download(&format!("{collection}/thumbnail?name=day%201%2Fa.jpg")),
        server.download(&format!("{collection}/thumbnails/day%201/a.jpg"))
    );
}

#[test]
fn invalid_name_in_query_is_rejected() {
    let server = Server::start();
    let dataset = server.post("/datasets", "").status(201).header("location");
    let long_name = format!("name={}", "a".repeat(1025));
    for (query, cause) in [
        ("", "missing"),
        ("name=", "empty"),
        ("name=a&name=b", "duplicate"),
        ("name=%ff", "UTF-8"),
        ("name=a%00", "NUL"),
        (&long_name, "1024"),
    ] {
        let response = server.put(&format!("{dataset}/part?{query}"), "1\n");
        response.problem(400, "invalid_parameter", &["`name`", cause]);
    }
    let response = server.put(&format!("{dataset}/parts/a?name=b"), "1\n");
    response.problem(400, "invalid_parameter", &["unknown parameter `name`"]);
    assert!(server.items(&format!("{dataset}/parts")).is_empty());
}
