use std::net::{IpAddr, Ipv4Addr};

use reqwest::Method;
use visword::http::Access;

use crate::support::*;

/// A server on loopback with the rules of one that listens on `address`.
fn with_rules(api_key: Option<&str>, read_key: Option<&str>, address: impl Into<IpAddr>) -> Server {
    Server::try_on(
        Site::configured().into(),
        Access::new(api_key, read_key, address.into()),
        |_| {},
    )
    .unwrap()
}

#[test]
fn keys_decide_who_reads_and_who_changes() {
    let server = with_rules(Some("write"), Some("read"), Ipv4Addr::LOCALHOST);
    let call = |key: &str, method, path: &str| {
        Reply::from(server.request(method, path).bearer_auth(key).body("1"))
    };
    let vocabulary = call("write", Method::POST, "/vocab").status(201).header("location");
    let of_vocabulary = |end| format!("{vocabulary}{end}");
    let collection = Reply::from(server.request(Method::POST, "/collections").bearer_auth("write"))
        .header("location");
    let reads = [
        (Method::POST, format!("{collection}/search")),
        (Method::GET, format!("{collection}/pairs")),
        (Method::GET, "/jobs".into()),
        (Method::GET, "/metrics".into()),
        (Method::GET, of_vocabulary("/words")),
        (Method::POST, of_vocabulary("/nearest")),
        (Method::POST, of_vocabulary("/nearest.npy")),
        (Method::POST, of_vocabulary("/encode.npy")),
        (Method::POST, of_vocabulary("/encode.npz")),
        (Method::POST, of_vocabulary("/encode")),
        (Method::POST, of_vocabulary("/evaluate")),
    ];
    let changes = [
        (Method::POST, format!("{collection}/images")),
        (Method::PUT, format!("{collection}/images/search")),
        (Method::POST, "/jobs".into()),
        (Method::POST, "/jobs/nearest/cancel".into()),
        (Method::PUT, "/datasets/a/parts/nearest".into()),
        (Method::PUT, "/aliases/encode".into()),
        (Method::DELETE, of_vocabulary("")),
    ];
    for (method, path) in reads.iter().chain(&changes) {
        let reply = Reply::from(server.request(method.clone(), path)).problem(
            401,
            "unauthorized",
            &["Bearer"],
        );
        assert_eq!(reply.header("www-authenticate"), "Bearer");
        for wrong in ["", "writ", "writes"] {
            call(wrong, method.clone(), path).problem(401, "unauthorized", &[]);
        }
    }
    call("", Method::GET, &format!("{collection}/thumbnails/a")).problem(401, "unauthorized", &[]);
    for (method, path) in reads {
        call("read", method.clone(), &path).status(200);
        call("write", method, &path).status(200);
    }
    for (method, path) in changes {
        call("read", method, &path).problem(403, "read_only_key", &[]);
    }
    for path in ["/healthz", "/readyz", "/openapi.yaml"] {
        server.get(path).status(200);
    }
}

fn list_jobs(server: &Client, headers: &[(&str, &str)]) -> Reply {
    headers
        .iter()
        .fold(server.request(Method::GET, "/jobs"), |request, (name, value)| {
            request.header(*name, *value)
        })
        .into()
}

#[test]
fn without_a_key_a_web_page_cannot_drive_the_service() {
    let server = Server::start();
    for host in ["localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080"] {
        list_jobs(&server, &[("host", host), ("origin", &format!("http://{host}"))]).status(200);
    }
    for host in ["site.example", "localhost.example:8080", "127.0.0.1.example"] {
        list_jobs(&server, &[("host", host)]).problem(403, "foreign_origin", &["Host"]);
    }
    for origin in ["http://site.example", "null", "http://127.0.0.1:1"] {
        list_jobs(&server, &[("origin", origin)]).problem(403, "foreign_origin", &["Origin"]);
    }
}

#[test]
fn any_host_name_will_do_with_a_key_or_beyond_loopback() {
    let host = ("host", "visword.example");
    let keyed = with_rules(Some("key"), None, Ipv4Addr::LOCALHOST);
    list_jobs(&keyed, &[host, ("authorization", "bearer key")]).status(200);
    let open = with_rules(None, None, Ipv4Addr::UNSPECIFIED);
    list_jobs(&open, &[host]).status(200);
    list_jobs(&open, &[host, ("origin", "http://site.example")]).problem(
        403,
        "foreign_origin",
        &["Origin"],
    );
}
