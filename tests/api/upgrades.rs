//! Nodes of several versions that share one database.

use visword::service::NodeRole;

use crate::support::*;

const ROWS: &str = "0\n1\n8\n9\n";

/// A node that queues jobs and runs none.
fn api_node() -> Server {
    Server::on(Site::durable(), |config| config.role = NodeRole::Api)
}

fn document(site: &Site, table: &str, path: &str) -> Value {
    let found = site.sql(&format!("SELECT document FROM {table} WHERE id = '{}'", id_of(path)));
    serde_json::from_str(&found[0]).unwrap()
}

/// Makes a stored document what a newer node might have written.
fn edit(site: &Site, table: &str, path: &str, change: impl FnOnce(&mut Value)) {
    let mut document = document(site, table, path);
    change(&mut document);
    site.sql(&format!("UPDATE {table} SET document = '{document}' WHERE id = '{}'", id_of(path)));
}

#[test]
fn a_stored_job_has_only_the_options_that_were_given() {
    let server = api_node();
    let (job, _) = server.submit("words=2&transform=haar", ROWS);
    let stored = document(&server.site, "jobs", &job);
    assert_eq!(stored["options"], json!({"words": 2, "transform": "haar"}));
    assert!(!stored.to_string().contains("null"), "{stored}");
    assert_eq!(server.get(&job).ok()["options"].get("threshold"), Some(&Value::Null));
}

#[test]
fn a_job_with_an_unknown_option_or_value_is_listed_and_left_to_a_newer_worker() {
    let server = api_node();
    let unknown =
        [("future", json!(true)), ("metric", json!("manhattan")), ("refine", json!(1_000_000))];
    let left = unknown.clone().map(|(option, value)| {
        let (job, _) = server.submit("words=2", ROWS);
        edit(&server.site, "jobs", &job, |job| {
            job["options"][option] = value.clone();
            job["settings"][option] = value;
        });
        job
    });
    let (later, _) = server.submit("words=2", ROWS);

    let server = server.restart();
    server.await_success(&later);
    assert_eq!(server.items("/jobs").len(), 4);
    for (job, (option, value)) in left.iter().zip(unknown) {
        let shown = server.get(job).ok();
        assert_eq!((&shown["state"], &shown["options"][option]), (&json!("queued"), &value));
        assert_eq!(shown["options"]["words"], 2);
    }
    assert_eq!(server.site.sql("SELECT id FROM jobs WHERE attempt > 0"), [id_of(&later)]);
    assert_eq!(server.post(&format!("{}/cancel", left[0]), "").ok()["state"], "cancelled");
}

#[test]
fn job_with_unknown_task_is_listed_and_stays_queued() {
    let server = api_node();
    let (unknown_job, _) = server.submit("words=2", ROWS);
    edit(&server.site, "jobs", &unknown_job, |job| {
        job["task"] = json!({"collection_id": "c", "kind": {"export": {"to": "x"}}, "room": 0});
    });
    let (later_job, _) = server.submit("words=2", ROWS);
    let server = server.restart();
    server.await_success(&later_job);
    let job = server.get(&unknown_job).ok();
    assert!(job["state"] == "queued" && job["kind"] == "unknown", "{job}");
    assert_eq!(server.items("/jobs").len(), 2);
}

#[test]
fn no_number_of_newer_jobs_holds_up_the_queue() {
    let server = api_node();
    for _ in 0..150 {
        server.submit("words=2", ROWS);
    }
    server.site.sql(
        r#"UPDATE jobs SET document = replace(document, '"options":{', '"options":{"future":1,')"#,
    );
    let (later, _) = server.submit("words=2", ROWS);
    let server = server.restart();
    server.await_success(&later);
    assert_eq!(server.metric("visword_jobs_queued"), 150.0);
}

#[test]
fn unknown_fields_that_ask_for_nothing_do_not_stop_a_job_and_are_kept() {
    let server = api_node();
    let (job, _) = server.submit("words=2", ROWS);
    edit(&server.site, "jobs", &job, |job| {
        job["options"]["future"] = Value::Null;
        job["settings"]["future"] = json!("its default");
        job["input"]["keypoints"] = json!(false);
        job["priority"] = json!(3);
    });
    let server = server.restart();
    assert_eq!(server.await_success(&job)["options"].get("future"), None);
    assert_eq!(document(&server.site, "jobs", &job)["priority"], 3);
}

#[test]
fn a_newer_vocabulary_is_shown_but_its_tree_is_not_cut_again() {
    let server = Server::on(Site::durable(), |_| {});
    let vocabulary = server.build("words=2", ROWS);
    edit(&server.site, "vocabularies", &vocabulary, |stored| {
        stored["options"]["future"] = json!(7);
        stored["stats"]["future"] = json!(8);
    });
    assert_eq!(server.items("/vocab")[0]["options"]["future"], 7);
    server.get(&format!("{vocabulary}/nearest?vector=1")).status(200);
    let recut = server.post(&format!("/jobs?from={}", id_of(&vocabulary)), "");
    recut.problem(500, "stored_file_too_new", &["future", "upgrade"]);
}

#[test]
fn a_job_that_failed_with_a_newer_code_is_listed() {
    let server = api_node();
    server.submit("", ROWS);
    let error = json!({"code": "future", "detail": "why"});
    server.site.sql(&format!("UPDATE jobs SET state = 'failed', error = '{error}'"));
    assert_eq!(server.items("/jobs")[0]["error"], error);
}

#[test]
fn a_retry_matches_the_fingerprint_that_the_first_release_stored() {
    let server = api_node();
    // Release 0.1.0 stored these fingerprints for these requests. The last two have float64 rows.
    for (options, rows, fingerprint) in [
        (
            "words=2&name=n&transform=haar&sample=3&seed=5",
            "0,0\n0,2\n50,50\n52,50\n",
            "23ae958af5cc06d5343a0ac1313c6b44ac2b106f6634a5c9854f966db8355e4b",
        ),
        (
            "threshold=0.5",
            "0.1,0.2\n0.3,0.7\n5.1,5.3\n",
            "1cd08ac3dc3e96a48c1358b2b4c6c164c0cab29bd13b492f7924b4b54d8ea672",
        ),
        (
            "words=1",
            r#"[{"name":"a","descriptors":[[0.1]]},null]"#,
            "a18ae5f78a6ac0c817d716adfb919e52b45b3ffa8765fe170c4c51fed47ed5bf",
        ),
    ] {
        let (job, _) = server.submit("words=1", ROWS);
        server.site.sql(&format!(
            "UPDATE jobs SET idempotency_key = '{fingerprint}', fingerprint = '{fingerprint}' \
             WHERE id = '{}'",
            id_of(&job)
        ));
        let retry = server.post_with_key(fingerprint, &format!("/jobs?{options}"), rows);
        assert_eq!(retry.status(202).header("location"), job);
    }
}

#[test]
fn rows_with_an_idempotency_key_keep_their_rounding() {
    let refused =
        api_node().post_with_key("key", "/jobs", "1000000000.1\n1000000000.3\n1000000033\n");
    refused.problem(422, "unsuitable_rows", &["float32"]);
}

#[test]
fn every_table_can_gain_a_column() {
    let site = Server::on(Site::durable(), |_| {}).stop();
    for table in ["deployment", "jobs", "vocabularies", "aliases", "datasets", "parts", "holds"] {
        site.sql(&format!("ALTER TABLE {table} ADD COLUMN future TEXT"));
    }
    let server = Server::on(site, |_| {});
    let dataset = server.post("/datasets", "").status(201).header("location");
    server.put(&format!("{dataset}/parts/a"), ROWS).status(201);
    let vocabulary = server.build(&format!("dataset={}", id_of(&dataset)), "");
    server.put(&format!("/aliases/a?vocab={}", id_of(&vocabulary)), "").status(200);
}
