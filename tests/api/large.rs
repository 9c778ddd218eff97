//! Datasets that are larger than memory, or have many parts.

use visword::service::NodeRole;

use crate::support::*;

const LIMIT: u64 = 24 << 20;

/// A dataset of one large part, several small ones and an empty one: 32 MB in all.
fn large_dataset(server: &Client) -> String {
    let dataset = server.post("/datasets", "").status(201).header("location");
    for (seed, rows) in (0..).zip([300, 200_000, 0, 1, 20_000, 30_000]) {
        server
            .put(&format!("{dataset}/parts/{seed}"), Rows::bytes(rows, 128, seed).npy())
            .status(201);
    }
    format!("dataset={}", id_of(&dataset))
}

#[test]
fn a_dataset_over_the_limit_is_sampled_to_fit_and_builds_the_same_on_any_node() {
    let small = |role| {
        move |config: &mut visword::service::Config| {
            (config.role, config.memory_limit) = (role, LIMIT)
        }
    };
    let server = Server::on(Site::durable(), |_| {});
    let dataset = large_dataset(&server);
    let server = Server::on(server.stop(), small(NodeRole::All));
    let fitted = server.build(&dataset, "");
    let info = server.get(&fitted).ok();
    let sample = info["options"]["sample"].as_u64().unwrap();
    assert!(info["options"]["sample_is_fitted"] == true && info["words"] == sample.div_ceil(10));
    assert!(info["input"]["notes"].to_string().contains("to fit in memory"), "{info}");
    for options in ["sample=250000", "exact=true", "threshold=300", "words=20000"] {
        let reply = server.post(&format!("/jobs?{dataset}&{options}"), "");
        reply.problem(422, "over_memory_limit", &["24.0 MiB"]);
    }
    let child = server.build(&format!("from={}&words=50", id_of(&fitted)), "");
    assert_eq!(server.get(&child).ok()["stats"]["distances_computed"], 0);

    let server = Server::on(server.stop(), small(NodeRole::Api));
    let (job, elsewhere) = server.submit(&dataset, "");
    let server = server.restart();
    server.await_success(&job);
    let asked = server.build(&format!("{dataset}&sample={sample}"), "");
    for export in ["words", "idf", "labels", "tree"] {
        let [fitted, elsewhere, asked] =
            [&fitted, &elsewhere, &asked].map(|path| server.download(&format!("{path}/{export}")));
        assert!(fitted == elsewhere && fitted == asked, "{export}");
    }
}

#[test]
fn labels_are_looked_up_from_rows_that_do_not_fit_in_memory() {
    let rows = Rows::bytes(250_000, 128, 0).npy();
    let server = Server::on(Site::durable(), |_| {});
    let held = server.build("words=10&sample=2000", rows.clone());
    let nearest = server.post_accepting("application/x-npy", &format!("{held}/nearest"), rows);
    let expected: Vec<i32> =
        nearest.array().values::<[i32; 2]>("<i4").iter().map(|it| it[0]).collect();

    let server = Server::on(server.stop(), |config| config.memory_limit = LIMIT);
    let streamed = server.build(&format!("from={}&words=10", id_of(&held)), "");
    for vocabulary in [held, streamed] {
        assert!(server.array(&format!("{vocabulary}/labels")).values::<i32>("<i4") == expected);
    }
}

#[test]
fn parts_are_paged_in_bytewise_order_and_a_dataset_still_lists_them_all() {
    let server = Server::start();
    let client: &Client = &server;
    let dataset = server.post("/datasets", "").status(201).header("location");
    let mut names: Vec<String> =
        (0..1100).map(|at| format!("{}{}", ["a", "B", "a-", "é", "_"][at % 5], at / 5)).collect();
    names.sort();
    at_once(4, |thread| {
        for (at, name) in names.iter().enumerate().skip(thread).step_by(4) {
            client.put(&format!("{dataset}/parts/{name}"), format!("{at}\n")).status(201);
        }
    });
    let names_in = |parts: &Value| -> Vec<String> {
        parts.as_array().unwrap().iter().map(|part| text(&part["name"])).collect()
    };
    let (mut paged, mut after) = (Vec::new(), Some(String::new()));
    while let Some(name) = after {
        let page = server.get(&format!("{dataset}/parts?limit=275&after={name}")).ok();
        assert_eq!(names_in(&page["items"]).len(), 275);
        paged.extend(names_in(&page["items"]));
        after = page["next"].as_str().map(str::to_owned);
    }
    let mut whole = server.get(&dataset).ok();
    assert!(paged == names && names_in(&whole["parts"]) == names);
    assert!(whole["rows"] == 1100 && whole["dim"] == 1 && whole["images"] == 1100);
    whole["parts"] = json!([]);
    assert_eq!(server.get(&format!("{dataset}?parts=false")).ok(), whole);

    let vocabulary = server.build(&format!("dataset={}&threshold=0", id_of(&dataset)), "");
    let words = server.array(&format!("{vocabulary}/words")).rows().values;
    assert!(words.into_iter().eq((0..1100).map(|at| at as f32)));
    server.delete(&dataset).status(204);
    server.get(&format!("{dataset}/parts")).problem(404, "dataset_not_found", &[]);
}
