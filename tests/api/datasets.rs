use crate::support::*;

fn new_dataset(server: &Client) -> String {
    server.post("/datasets", "").status(201).header("location")
}

#[test]
fn parts_arrive_in_parallel_and_across_a_restart_and_train_in_name_order() {
    let server = Server::on(Site::durable(), |_| {});
    let dataset = new_dataset(&server);
    let names = ["B.jpg", "a-b.jpg", "a/b.jpg", "a10.jpg", "a9.jpg", "b.jpg"];
    let image = |index: usize| Rows::random(20, 4, index as u64).npy();
    let put = |server: &Client, index: usize| {
        server.put(&format!("{dataset}/parts/{}", names[index]), image(index)).status(201)
    };
    let client: &Client = &server;
    at_once(3, |index| put(client, index + 3));
    let server = server.restart();
    let client: &Client = &server;
    at_once(3, |index| put(client, index));

    let contents = server.get(&dataset).ok();
    assert!(
        contents["rows"] == 120 && contents["dim"] == 4 && contents["images"] == 6,
        "{contents}"
    );
    assert_eq!(
        contents["parts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|part| text(&part["name"]))
            .collect::<Vec<_>>(),
        names
    );

    let from_parts = server.build(&format!("dataset={}", id_of(&dataset)), "");
    let files = form(names.into_iter().zip((0..).map(image)));
    let job = Reply::from(server.request(reqwest::Method::POST, "/jobs?wait=60").multipart(files))
        .status(202)
        .json();
    assert_eq!(server.get(&from_parts).ok()["input"], job["input"]);
    for export in ["words", "labels", "idf"] {
        let from_form = server.download(&format!("/vocab/{}/{export}", text(&job["vocab_id"])));
        assert_eq!(server.download(&format!("{from_parts}/{export}")), from_form);
    }
}

#[test]
fn a_job_trains_on_the_dataset_as_it_stood() {
    let (server, gate) = gated(Site::durable(), FaultPoint::JobClaimed);
    let dataset = new_dataset(&server);
    server.put(&format!("{dataset}/parts/a"), "1\n2\n").status(201);
    let (job, vocabulary) = server.submit(&format!("dataset={}&words=2", id_of(&dataset)), "");
    server.put(&format!("{dataset}/parts/a"), "7\n8\n").status(200);
    server.put(&format!("{dataset}/parts/b"), "9\n").status(201);
    server.delete(&dataset).status(204);
    gate.open();
    server.await_success(&job);
    assert_eq!(server.array(&format!("{vocabulary}/words")).rows().values, [1.0, 2.0]);

    let child = server.build(&format!("from={}&words=1", id_of(&vocabulary)), "");
    for vocabulary in [vocabulary, child] {
        server.delete(&vocabulary).status(204);
    }
    assert_eq!(server.site.files(), [""; 0]);
}

#[test]
fn a_part_of_another_width_is_refused_and_an_empty_one_is_not() {
    let server = Server::on(Site::durable(), |_| {});
    let dataset = new_dataset(&server);
    let part = |name| format!("{dataset}/parts/{name}");
    server.post(&format!("/jobs?dataset={}", id_of(&dataset)), "").problem(
        422,
        "unsuitable_rows",
        &["no rows"],
    );
    server.put(&part("a"), "1,2,3").status(201);
    server.put(&part("a"), "1,2").status(200);
    server.put(&part("b"), "1,2,3").problem(422, "unsuitable_rows", &["b has 3", "2 expected"]);
    server.put(&part("c"), "[]").status(201);
    assert_eq!(
        (server.get(&part("a")).ok()["dim"].as_u64(), server.site.files().len()),
        (Some(2), 2)
    );

    server.delete(&part("a")).status(204);
    server.delete(&part("a")).problem(404, "part_not_found", &[]);
    assert_eq!(
        (server.get(&dataset).ok()["images"].as_u64(), server.site.files().len()),
        (Some(1), 1)
    );
    server.delete(&dataset).status(204);
    for reply in [server.get(&dataset), server.delete(&dataset), server.put(&part("a"), "1")] {
        reply.problem(404, "dataset_not_found", &[]);
    }
}

#[test]
fn names_never_become_paths_or_sql() {
    let server = Server::on(Site::durable(), |_| {});
    let dataset = new_dataset(&server);
    let name = "../../x'); DROP TABLE parts;--\n";
    let encoded: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
    server.put(&format!("{dataset}/parts/{encoded}"), "1\n2\n").status(201);
    assert_eq!(server.get(&dataset).ok()["parts"][0]["name"], name);
    let vocabulary = server.build(&format!("dataset={}&name={encoded}", id_of(&dataset)), "");
    server.put(&format!("/aliases/{encoded}?vocab={}", id_of(&vocabulary)), "").status(200);
    assert_eq!(server.get(&format!("/vocab/{encoded}")).ok()["name"], name);
    let files = server.site.files();
    assert!(
        files.len() == 4 && files.iter().all(|file| visword::store::is_id(&file[..36])),
        "{files:?}"
    );
}
