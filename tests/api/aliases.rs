use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::Method;

use crate::support::*;

#[test]
fn an_alias_works_wherever_an_id_does_and_protects_its_vocabulary() {
    let server = Server::start();
    let vocabulary = server.build("", "1\n2\n");
    let id = id_of(&vocabulary);
    assert_eq!(server.put(&format!("/aliases/live?vocab={id}"), "").ok()["vocab_id"], id);
    assert_eq!(server.get("/aliases/live").ok()["vocab_id"], id);
    for end in ["", "/labels", "/nearest?vector=1"] {
        assert_eq!(
            server.get(&format!("/vocab/live{end}")).status(200).header("visword-vocab-id"),
            id
        );
    }
    server.build("from=live&words=2", "");
    server.delete(&vocabulary).problem(409, "vocabulary_in_use", &["live"]);

    server.delete("/aliases/live").status(204);
    server.get("/vocab/live/nearest?vector=1").problem(404, "vocabulary_not_found", &["live"]);
    server.delete("/aliases/live").problem(404, "alias_not_found", &["live"]);
    server.delete(&vocabulary).status(204);
}

fn send_if_match(client: &Client, method: Method, path: &str, tag: &str) -> Reply {
    let body = if method == Method::POST { "1" } else { "" };
    client.request(method, path).header("if-match", tag).body(body).into()
}

#[test]
fn a_caller_that_requires_a_vocabulary_notices_when_the_alias_moves() {
    let server = Server::start();
    let [old, new] = ["[[[1]], [[2]]]", "[[[3]], [[4]]]"].map(|rows| server.build("", rows));
    let (old, new) = (id_of(&old), id_of(&new));
    let tag = server.put(&format!("/aliases/live?vocab={old}"), "").status(200).header("etag");
    assert_eq!(tag, format!("\"{old}\""));

    let lookups = [
        (Method::GET, "/vocab/live/nearest?vector=1&"),
        (Method::POST, "/vocab/live/nearest?"),
        (Method::POST, "/vocab/live/encode?"),
    ];
    let send_all = || {
        let mut replies = Vec::new();
        for (method, path) in &lookups {
            replies.push(send_if_match(&server, method.clone(), path, &tag));
            let path = format!("{path}vocab_id={old}");
            replies.push(server.request(method.clone(), &path).body("1").into());
        }
        for end in ["", "/words", "/idf", "/labels", "/tree", "/overview"] {
            replies.push(send_if_match(&server, Method::GET, &format!("/vocab/live{end}"), &tag));
        }
        replies.push(send_if_match(&server, Method::GET, "/aliases/live", &tag));
        replies
    };
    for reply in send_all() {
        assert_eq!(reply.status(200).header("etag"), tag);
    }
    assert_eq!(server.post("/vocab/live/encode", "1").ok()["vocab_id"], old);

    server.put(&format!("/aliases/live?vocab={new}"), "").status(200);
    for reply in send_all() {
        reply.problem(412, "vocabulary_mismatch", &[new]);
    }
    assert_eq!(server.post("/vocab/live/encode", "1").ok()["vocab_id"], new);
    send_if_match(&server, Method::POST, &format!("/vocab/{old}/encode"), &tag).status(200);
}

#[test]
fn if_match_takes_lists_and_bare_ids_and_nothing_doubtful() {
    let server = Server::start();
    let vocabulary = server.import("", "1");
    let (id, encode) = (id_of(&vocabulary), format!("{vocabulary}/encode"));
    for tag in [id, "*", &format!("\"other\", \"{id}\"")] {
        send_if_match(&server, Method::POST, &encode, tag).status(200);
    }
    for tag in ["", "\"\"", "\"*\"", &id[1..], &format!("W/\"{id}\"")] {
        send_if_match(&server, Method::POST, &encode, tag).status(412);
    }
    send_if_match(&server, Method::POST, &format!("{encode}?vocab_id="), id).status(412);
    send_if_match(&server, Method::POST, "/vocab/nothing/encode", id).status(404);
    send_if_match(&server, Method::DELETE, &vocabulary, "\"other\"").status(412);
    send_if_match(&server, Method::DELETE, &vocabulary, id).status(204);
}

#[test]
fn of_callers_that_switch_an_alias_from_one_vocabulary_only_one_succeeds() {
    let server = Server::start();
    let client: &Client = &server;
    let vocabularies = ["0", "1", "2", "3", "4"].map(|words| client.import("", words));
    let switch_to = |at: usize| format!("/aliases/live?vocab={}", id_of(&vocabularies[at]));
    let first = id_of(&vocabularies[4]);
    send_if_match(client, Method::PUT, &switch_to(4), "*").status(412);
    client.put(&switch_to(4), "").status(200);

    let mut codes = at_once(4, |at| send_if_match(client, Method::PUT, &switch_to(at), first).code);
    let winner = id_of(&vocabularies[codes.iter().position(|&code| code == 200).unwrap()]);
    codes.sort_unstable();
    assert_eq!(codes, [200, 412, 412, 412]);
    send_if_match(client, Method::DELETE, "/aliases/live", first).status(412);
    send_if_match(client, Method::DELETE, "/aliases/live", winner).status(204);
}

#[test]
fn a_bad_alias_is_refused() {
    let server = Server::start();
    let vocabulary = server.import("", "1");
    server.put("/aliases/live", "").problem(400, "invalid_parameter", &["vocab"]);
    server.put("/aliases/live?vocab=nothing", "").problem(
        404,
        "vocabulary_not_found",
        &["nothing"],
    );
    server.put(&format!("/aliases/{0}?vocab={0}", id_of(&vocabulary)), "").problem(
        400,
        "invalid_parameter",
        &["id"],
    );
}

#[test]
fn a_vocabulary_is_replaced_under_load_with_no_failed_request() {
    // A cache of one vocabulary at most keeps lookups racing the deletes.
    let server = Server::with(|config| config.memory_limit = 4096);
    let client: &Client = &server;
    let replace = |word: usize| {
        let vocabulary = client.import("", word.to_string());
        client.put(&format!("/aliases/live?vocab={}", id_of(&vocabulary)), "").status(200);
        vocabulary
    };
    let distance = || {
        client.get("/vocab/live/nearest?vector=0").ok()["matches"][0]["distance"].as_f64().unwrap()
    };
    let (first, done) = (replace(0), AtomicBool::new(false));
    at_once(4, |index| {
        if index == 0 {
            (1..=20).fold(first.clone(), |old, word| {
                let new = replace(word);
                client.delete(&old).status(204);
                assert_eq!(distance(), word as f64);
                new
            });
            done.store(true, Ordering::SeqCst);
        }
        let mut last = 0.0;
        eventually(|| {
            let before = std::mem::replace(&mut last, distance());
            assert!(last >= before, "an older vocabulary came back");
            done.load(Ordering::SeqCst)
        });
    });
}

#[test]
fn a_cold_lookup_follows_an_alias_whose_vocabulary_goes_meanwhile() {
    let server = Server::on(Site::durable(), |_| {});
    let [old, new] = ["1", "2"].map(|words| server.import("", words));
    server.put(&format!("/aliases/live?vocab={}", id_of(&old)), "").status(200);
    let (server, gate) = gated(server.stop(), FaultPoint::Loading);
    let lookup = server.begin("GET", "/vocab/live/nearest?vector=0", "");
    gate.await_arrivals(1);
    server.put(&format!("/aliases/live?vocab={}", id_of(&new)), "").status(200);
    server.delete(&old).status(204);
    gate.open();
    assert!(lookup.expect(200).contains(id_of(&new)));
}
