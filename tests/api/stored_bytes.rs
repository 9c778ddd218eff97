//! `stored_bytes`, and dropping a vocabulary's rows.

use reqwest::Method;

use crate::support::*;

fn stored_bytes(server: &Client, path: &str) -> u64 {
    server.get(path).ok()["stored_bytes"].as_u64().unwrap()
}

#[test]
fn stored_bytes_follow_the_files() {
    let server = Server::on(Site::durable(), |_| {});
    let in_store = || server.site.file_sizes().iter().map(|(_, bytes)| bytes).sum::<u64>();
    let dataset = server.post("/datasets", "").status(201).header("location");
    assert_eq!(stored_bytes(&server, &dataset), 0);
    for (name, rows) in [("a", 100), ("b", 200), ("a", 300), ("c", 400)] {
        server.put(&format!("{dataset}/parts/{name}"), Rows::random(rows, 4, rows as u64).npy());
        assert_eq!(stored_bytes(&server, &dataset), in_store());
    }
    server.delete(&format!("{dataset}/parts/b")).status(204);
    let rows = in_store();
    assert_eq!(server.items("/datasets")[0]["stored_bytes"], rows);

    // A shared file counts for each of its owners, and once in the total.
    let built = server.build(&format!("dataset={}", id_of(&dataset)), "");
    let with_rows = in_store();
    let imported = server.post("/vocab", "1\n2\n").status(201).json();
    assert_eq!(stored_bytes(&server, &built), with_rows);
    assert!(imported["stored_bytes"] == in_store() - with_rows && imported["has_rows"] == false);
    for (series, bytes) in
        [("stored", in_store()), ("dataset_stored", rows), ("vocabulary_stored", in_store())]
    {
        assert_eq!(server.metric(&format!("visword_{series}_bytes")), bytes as f64, "{series}");
    }

    server.delete(&format!("{built}/rows")).status(204);
    assert_eq!(stored_bytes(&server, &built), with_rows - rows);
    assert_eq!(server.site.files().len(), 2 + 3 + 1);
    for path in [dataset, built, format!("/vocab/{}", text(&imported["id"]))] {
        server.delete(&path).status(204);
        assert_eq!(server.metric("visword_stored_bytes"), in_store() as f64);
    }
    let left = server.site.sql("SELECT file FROM file_sizes UNION SELECT owner FROM owner_sizes");
    assert_eq!(left, [""; 0]);
}

#[test]
fn the_sweep_corrects_what_an_older_node_has_changed() {
    let server = Server::on(Site::durable(), |_| {});
    let dataset = server.post("/datasets", "").status(201).header("location");
    server.put(&format!("{dataset}/parts/kept"), "1\n2\n").status(201);
    let kept = stored_bytes(&server, &dataset);
    server.put(&format!("{dataset}/parts/gone"), "3\n").status(201);
    let site = server.stop();
    for table in ["parts", "holds"] {
        site.sql(&format!("DELETE FROM {table} WHERE name = 'gone'"));
    }
    site.sql("DELETE FROM chores");
    let server = Server::on(site, |_| {});
    eventually(|| server.metric("visword_stored_bytes") == kept as f64);
    assert_eq!(stored_bytes(&server, &dataset), kept);
}

#[test]
fn a_vocabulary_drops_its_rows_and_keeps_all_else() {
    let server = Server::on(Site::durable(), |_| {});
    let small = server.build("words=5", Rows::random(100, 4, 0).npy());
    let large = server.build("words=5&sample=500", Rows::random(21_000, 4, 0).npy());
    let answers = |path: &str| {
        ["words", "tree", "overview", "nearest?vector=1,2,3,4"]
            .map(|route| server.download(&format!("{path}/{route}")))
    };
    let labels = server.download(&format!("{small}/labels"));
    let guarded = server.request(Method::DELETE, &format!("{small}/rows")).header("if-match", "x");
    Reply::from(guarded).problem(412, "vocabulary_mismatch", &[]);
    for path in [&small, &large] {
        let before = answers(path);
        assert_eq!(server.get(path).ok()["has_rows"], true);
        server.delete(&format!("{path}/rows")).status(204);
        server.delete(&format!("{path}/rows")).status(204);
        assert!(answers(path) == before && server.get(path).ok()["has_rows"] == false);
        let recut = server.post(&format!("/jobs?from={}", id_of(path)), "");
        recut.problem(409, "no_rows", &["dropped", "from="]);
    }
    assert!(!server.site.files().iter().any(|file| file.ends_with(".rows")));
    assert_eq!(server.download(&format!("{small}/labels")), labels);
    server.get(&format!("{large}/labels")).problem(409, "no_rows", &["/nearest"]);
    server.delete("/vocab/nothing/rows").problem(404, "vocabulary_not_found", &[]);
}

#[test]
fn a_queued_job_keeps_the_rows_that_its_parent_drops() {
    let server = Server::on(Site::durable(), |_| {});
    let parent = server.build("", Rows::random(100, 4, 0).npy());
    let (server, gate) = gated(server.stop(), FaultPoint::JobClaimed);
    let (job, child) = server.submit(&format!("from={}&words=7", id_of(&parent)), "");
    server.delete(&format!("{parent}/rows")).status(204);
    gate.open();
    server.await_success(&job);
    assert_eq!(server.get(&child).ok()["has_rows"], true);
}
