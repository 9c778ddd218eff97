//! Retraining a collection, and adding a dataset to one.

use std::sync::Arc;

use visword::service::NodeRole;

use crate::support::*;

fn dataset(server: &Client, parts: impl IntoIterator<Item = (String, Vec<u8>)>) -> String {
    let dataset = server.post("/datasets", "").status(201).header("location");
    parts.into_iter().for_each(|(name, body)| {
        _ = server.put(&format!("{dataset}/parts/{name}"), body).status(201)
    });
    dataset
}

fn photos(seeds: std::ops::Range<u64>) -> impl Iterator<Item = (String, Vec<u8>)> {
    seeds.map(|seed| (seed.to_string(), Photo::new(100, seed).body().into_bytes()))
}

/// Parts of so many images that each is a share, which is cheap since they have no rows.
fn crowds(parts: usize) -> impl Iterator<Item = (String, Vec<u8>)> {
    (0..parts).map(|part| {
        let images = (0..5300).map(|at| (format!("blank-{part}-{at}"), json!({"descriptors": []})));
        (format!("crowd-{part}"), Value::Object(images.collect()).to_string().into_bytes())
    })
}

fn add(server: &Client, collection: &str, dataset: &str) -> String {
    server
        .post(&format!("{collection}/images?dataset={}", id_of(dataset)), "")
        .status(202)
        .header("location")
}

#[test]
fn searches_and_changes_go_on_during_a_retraining_and_are_kept() {
    let (site, gate) = (Site::durable(), Gate::at(FaultPoint::FilesWritten));
    let server = Server::on(site, |config| config.faults = gate.faults());
    let earlier = server.import("normalize=l2", Rows::random(30, 24, 99).npy());
    let collection = server.collection(&format!("vocab={}", id_of(&earlier)));
    server.post(&format!("{collection}/images"), album(0..8, 100)).ok();
    let (job, vocabulary) =
        server.submit(&format!("collection={}&words=12", id_of(&collection)), "");
    gate.await_arrivals(1);

    server.put(&format!("{collection}/images/8"), Photo::new(100, 8).body()).status(201);
    server.put(&format!("{collection}/images/1"), Photo::new(100, 9).body()).status(200);
    for gone in [2, 3, 4] {
        server.delete(&format!("{collection}/images/{gone}")).status(204);
    }
    let found = |server: &Server| {
        (0..10)
            .map(|seed| server.recognise(&collection, &Photo::new(100, seed)))
            .collect::<Vec<_>>()
    };
    let expected = ["0", "", "", "", "", "5", "6", "7", "8", "1"]
        .map(|name| (!name.is_empty()).then(|| name.to_owned()));
    assert!(
        found(&server) == expected && server.get(&collection).ok()["vocab_id"] == id_of(&earlier)
    );
    gate.open();
    while server.get(&job).ok()["state"] == "running" {
        assert_eq!(found(&server), expected);
    }
    let job = server.await_success(&job);
    assert!(job["kind"] == "retrain" && job["collection_id"] == id_of(&collection));
    assert!(server.get(&collection).ok()["vocab_id"] == id_of(&vocabulary));
    let words = server.get(&vocabulary).ok();
    assert!(words["words"] == 12 && words["options"]["normalize"] == "l2");
    let server = server.restart();
    assert_eq!(found(&server), expected);
    server.delete(&earlier).status(204);
    server.delete(&collection).status(204);
    server.get(&format!("{vocabulary}/words")).status(200);
}

#[test]
fn an_image_that_was_indexed_under_the_old_words_is_indexed_again() {
    let server = Server::on(Site::durable(), |_| {});
    let collection = server.collection("");
    server.post(&format!("{collection}/images"), album(0..8, 100)).ok();
    let (server, gate) = gated(server.stop(), FaultPoint::UploadStored);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            server.put(&format!("{collection}/images/8"), Photo::new(100, 8).body()).status(201)
        });
        gate.await_arrivals(1);
        server.build(&format!("collection={}&words=40", id_of(&collection)), "");
        gate.open();
    });
    assert_eq!(server.recognise(&collection, &Photo::new(100, 8)).unwrap(), "8");
}

#[test]
fn a_small_dataset_is_added_while_a_build_takes_every_worker() {
    let server = Server::start();
    let (options, rows) = endless_job();
    let (builds, collection) =
        ([(); 2].map(|()| server.submit(options, rows.clone()).0), server.collection(""));
    let dataset = dataset(&server, photos(0..5));
    let job = add(&server, &collection, &dataset);
    server.delete(&dataset).status(204);
    let job = server.await_success(&job);
    assert!(job["kind"] == "add" && job["vocab_id"].is_null() && job["input"]["images"] == 5);
    assert_eq!(server.recognise(&collection, &Photo::new(100, 3).enlarged()).unwrap(), "3");
    assert_eq!(server.get(&builds[1]).ok()["state"], "queued");

    let other = self::dataset(&server, [("wide".to_owned(), Rows::bytes(3, 25, 0).npy())]);
    server.post(&format!("{collection}/images?dataset={}", id_of(&other)), "").problem(
        422,
        "unsuitable_rows",
        &["25 columns"],
    );
    server.stop();
}

#[test]
fn a_dataset_in_shares_is_added_whole_across_a_crash_or_not_at_all() {
    let server = Server::on(Site::durable(), |_| {});
    let collection = server.collection("");
    let dataset = dataset(&server, photos(0..4).chain(crowds(3)));
    // The job waits here when every share has ended.
    let (server, gate) = gated(server.stop(), FaultPoint::UploadStored);
    let job = add(&server, &collection, &dataset);
    gate.await_arrivals(1);
    assert_eq!(server.site.sql("SELECT id FROM jobs WHERE state = 'succeeded'").len(), 3);
    assert!(server.items("/jobs").len() == 1 && server.get(&collection).ok()["images"] == 0);
    server.begin_shutdown();
    eventually(|| server.site.sql("SELECT id FROM jobs WHERE state = 'queued'").len() == 1);
    gate.open();
    let server = Server::on(server.crash(), |_| {});
    server.await_success(&job);
    assert_eq!(server.get(&collection).ok()["images"], 4 + 3 * 5300);
    assert_eq!(server.recognise(&collection, &Photo::new(100, 2)).unwrap(), "2");
    assert!(
        server.site.sql("SELECT id FROM jobs").len() == 1
            && server.site.sql("SELECT job_id FROM collection_jobs").is_empty()
    );

    let bad = json!({"descriptors": [vec![1; 24]], "keypoints": [[1, 2, 3]]});
    server.put(&format!("{dataset}/parts/z"), bad.to_string()).status(201);
    server.put(&format!("{dataset}/parts/9"), Photo::new(100, 9).body()).status(201);
    let failed = server.ended(&add(&server, &collection, &dataset));
    assert!(
        failed["state"] == "failed" && text(&failed["error"]["detail"]).contains("keypoints"),
        "{failed}"
    );
    server.get(&format!("{collection}/images/9")).status(404);
    [&collection, &dataset].into_iter().for_each(|path| _ = server.delete(path).status(204));
    eventually(|| server.site.files().is_empty());
}

#[test]
fn deleting_a_collection_cancels_its_jobs() {
    let (server, gate) = gated(Site::durable(), FaultPoint::JobClaimed);
    let (collection, dataset) = (server.collection(""), dataset(&server, photos(0..2)));
    let job = add(&server, &collection, &dataset);
    gate.await_arrivals(1);
    [&collection, &dataset].into_iter().for_each(|path| _ = server.delete(path).status(204));
    gate.open();
    assert_eq!(server.ended(&job)["state"], "cancelled");
    eventually(|| server.site.files().is_empty());
}

#[test]
#[ignore = "needs servers.sh"]
fn workers_share_a_large_dataset() {
    let site = Arc::new(Site::shared());
    let roles = [NodeRole::Api, NodeRole::Worker, NodeRole::Worker];
    let nodes = roles.map(|role| Server::on(Arc::clone(&site), |config| config.role = role));
    let (api, collection) = (&nodes[0], nodes[0].collection(""));
    api.await_success(&add(api, &collection, &dataset(api, photos(0..4).chain(crowds(8)))));
    assert_eq!(api.get(&collection).ok()["images"], 4 + 8 * 5300);
    assert_eq!(api.recognise(&collection, &Photo::new(100, 1)).unwrap(), "1");
    let successes =
        |node: &Server| node.metric(r#"visword_job_duration_seconds_count{outcome="succeeded"}"#);
    assert!(nodes[1..].iter().all(|worker| successes(worker) > 0.0));
}
