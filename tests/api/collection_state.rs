//! Name collisions, collections without rows, and damaged packs.

use crate::support::*;

fn get_counts(response: &Value) -> [u64; 3] {
    ["added", "replaced", "skipped"].map(|field| response[field].as_u64().unwrap())
}

#[test]
fn add_reports_counts_and_replace_false_rejects_other_content() {
    let server = Server::start();
    let collection = server.collection("");
    let images = format!("{collection}/images");
    assert_eq!(get_counts(&server.post(&images, album(0..3, 40)).ok()), [3, 0, 0]);
    let response = server.post(&format!("{images}?replace=false"), album(1..4, 40)).ok();
    assert_eq!(get_counts(&response), [1, 0, 2]);

    // Image 1 has other rows, image 2 other keypoints, and image 3 the same content.
    let changes = json!({
        "1": Photo::new(40, 11).value(),
        "2": Photo::new(40, 2).enlarged().value(),
        "3": Photo::new(40, 3).value(),
        "4": Photo::new(40, 4).value(),
    })
    .to_string();
    let rejected = server.post(&format!("{images}?replace=false"), changes.clone());
    rejected.problem(409, "name_collision", &["2 names", r#""1", "2";"#, "replace=true"]);
    assert_eq!(server.get(&collection).ok()["images"], 4);
    assert_eq!(get_counts(&server.post(&images, changes).ok()), [3, 2, 1]);

    let put = |options: &str, seed| {
        server.put(&format!("{collection}/image?name=new&{options}"), Photo::new(40, seed).body())
    };
    assert_eq!(put("replace=false", 20).status(201).json()["outcome"], "added");
    assert_eq!(put("replace=false", 20).ok()["outcome"], "skipped");
    put("replace=false", 21).problem(409, "name_collision", &["new"]);
    assert_eq!(put("", 21).ok()["outcome"], "replaced");
}

#[test]
fn concurrent_adds_of_one_name_with_replace_false_store_one_content() {
    let server = Server::on(Site::durable(), |_| {});
    let collection = server.collection("");
    server.post(&format!("{collection}/images"), album(0..8, 40)).ok();
    let (server, barrier) = gated(server.stop(), FaultPoint::UploadStored);
    let mut statuses = at_once(5, |index| {
        if index == 4 {
            barrier.await_arrivals(4);
            barrier.open();
            return 0;
        }
        let body = Photo::new(40, 10 + index as u64 % 2).body();
        server.put(&format!("{collection}/images/new?replace=false"), body).code
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [0, 200, 201, 409, 409]);
}

/// Asserts that a collection has no words, and takes rows of another width than [`Photo`]'s.
#[track_caller]
fn assert_reset(server: &Server, collection: &str) {
    let description = server.get(collection).ok();
    assert!(description["vocab_id"].is_null() && description["dim"] == 0, "{description}");
    assert!(server.items("/vocab").is_empty());
    let wide_rows = Rows::bytes(100, 25, 0).npy();
    server.put(&format!("{collection}/images/wide"), wide_rows.clone()).status(201);
    let response = server.post(&format!("{collection}/search"), wide_rows).ok();
    assert_eq!(response["queries"][0]["matches"][0]["image"], "wide");
}

#[test]
fn removing_last_rows_discards_self_trained_words_and_photo_defaults() {
    let server = Server::start();
    let collection = server.collection("");
    let photo = std::fs::read("samples/query.jpg").unwrap();
    server.put(&format!("{collection}/images/photo"), photo).status(201);
    server.put(&format!("{collection}/images/blank"), "").status(201);
    assert_eq!(server.get(&collection).ok()["normalize"], "rootsift");
    server.delete(&format!("{collection}/images/photo")).status(204);
    let description = server.get(&collection).ok();
    assert!(description["normalize"] == "none" && description["images"] == 1, "{description}");
    assert!(description.get("feature_type").is_none() && description.get("photo_size").is_none());
    assert_reset(&server, &collection);
}

#[test]
fn removing_last_rows_keeps_given_words() {
    let server = Server::start();
    let vocabulary = server.import("", Rows::bytes(20, 24, 99).npy());
    let collection = server.collection(&format!("vocab={}", id_of(&vocabulary)));
    server.put(&format!("{collection}/images/0"), Photo::new(40, 0).body()).status(201);
    server.delete(&format!("{collection}/images/0")).status(204);
    assert_eq!(server.get(&collection).ok()["vocab_id"], id_of(&vocabulary));
}

/// Returns the id of a dataset whose parts each hold `body`.
fn create_dataset(server: &Server, part_count: usize, body: &str) -> String {
    let dataset = server.post("/datasets", "").status(201).header("location");
    for index in 0..part_count {
        server.put(&format!("{dataset}/parts/{index}"), body.to_owned()).status(201);
    }
    id_of(&dataset).to_owned()
}

#[test]
fn failed_first_dataset_leaves_no_words() {
    let server = Server::start();
    let collection = server.collection("");
    // The repeated image names are found only after the training.
    let dataset_id = create_dataset(&server, 2, &album(0..3, 40));
    let job = server.post(&format!("{collection}/images?dataset={dataset_id}&wait=60"), "").json();
    assert_eq!(job["error"]["code"], "unsuitable_name", "{job}");
    assert_reset(&server, &collection);
}

#[test]
fn cancelled_first_dataset_leaves_no_words() {
    let server = Server::on(Site::durable(), |_| {});
    let collection = server.collection("");
    let dataset_id = create_dataset(&server, 1, &album(0..3, 40));
    let (server, barrier) = gated(server.stop(), FaultPoint::UploadStored);
    let job =
        server.post(&format!("{collection}/images?dataset={dataset_id}"), "").header("location");
    barrier.await_arrivals(1);
    assert_eq!(server.get(&collection).ok()["dim"], 24);
    server.post(&format!("{job}/cancel"), "").ok();
    barrier.open();
    assert_reset(&server, &collection);
}

#[test]
fn add_that_loses_its_words_to_a_delete_trains_again() {
    let server = Server::on(Site::durable(), |_| {});
    let collection = server.collection("");
    server.put(&format!("{collection}/images/0"), Photo::new(200, 0).body()).status(201);
    let (server, barrier) = gated(server.stop(), FaultPoint::UploadStored);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            server.put(&format!("{collection}/images/1"), Photo::new(100, 1).body()).status(201)
        });
        barrier.await_arrivals(1);
        server.delete(&format!("{collection}/images/0")).status(204);
        barrier.open();
    });
    assert_eq!(server.recognise(&collection, &Photo::new(100, 1)).unwrap(), "1");
}

#[test]
fn dataset_job_reports_counts() {
    let server = Server::start();
    let collection = server.collection("");
    server.post(&format!("{collection}/images"), album(0..2, 40)).ok();
    let path =
        format!("{collection}/images?dataset={}", create_dataset(&server, 1, &album(1..4, 30)));
    server.post(&format!("{path}&replace=false"), "").problem(
        400,
        "invalid_parameter",
        &["replace"],
    );
    assert_eq!(
        get_counts(&server.post(&format!("{path}&wait=60"), "").json()["result"]),
        [3, 1, 0]
    );
}

#[test]
fn missing_pack_of_one_image_is_named_and_other_images_are_searched() {
    let server = Server::on(Site::folder(), |_| {});
    let collection = server.collection("");
    server.post(&format!("{collection}/images"), album(0..4, 100)).ok();
    server.put(&format!("{collection}/images/lost"), Photo::new(100, 4).body()).status(201);
    let site = server.stop();
    let pack = site.sql("SELECT file FROM images WHERE name = 'lost'").remove(0);
    std::fs::remove_file(site.path().join("files").join(&pack)).unwrap();

    let server = Server::on(site, |_| {});
    let search = || server.post(&format!("{collection}/search"), Photo::new(100, 2).body()).ok();
    let response = search();
    assert_eq!(response["queries"][0]["matches"][0]["image"], "2");
    let note = text(&response["notes"][0]);
    assert!(note.contains("\"lost\"") && note.contains(&pack), "{note}");
    for route in ["search?image=lost", "pairs"] {
        let response = server.get(&format!("{collection}/{route}"));
        response.problem(500, "stored_file_damaged", &["\"lost\"", &pack]);
    }
    server.put(&format!("{collection}/images/lost"), Photo::new(100, 4).body()).status(200);
    assert_eq!(search().get("notes"), None);
    assert_eq!(server.recognise(&collection, &Photo::new(100, 4)).unwrap(), "lost");
}

#[test]
fn missing_segment_is_named_and_rebuilt_by_retraining() {
    let server = Server::on(Site::folder(), |_| {});
    let collection = server.collection("");
    server.post(&format!("{collection}/images"), album(0..4, 100)).ok();
    let site = server.stop();
    let pack = site.sql("SELECT file FROM segments").remove(0);
    std::fs::remove_file(site.path().join("files").join(&pack)).unwrap();

    let server = Server::on(site, |_| {});
    let response = server.post(&format!("{collection}/search"), Photo::new(100, 2).body());
    response.problem(500, "stored_file_damaged", &[&pack, "POST /jobs?collection="]);
    server.build(&format!("collection={}", id_of(&collection)), "");
    assert_eq!(server.recognise(&collection, &Photo::new(100, 2)).unwrap(), "2");
}
