//! `from=`

use crate::support::*;

#[test]
fn a_recut_equals_a_fresh_build_and_outlives_its_parent() {
    let server = Server::on(Site::durable(), |_| {});
    let rows = Rows::random(300, 8, 0).npy();
    let parent = server.build("words=10&normalize=l2", rows.clone());
    let child = server.build(&format!("from={}&words=25", id_of(&parent)), "");
    // The child adds its words and labels, and shares the rows and the tree.
    assert_eq!(server.site.files().len(), 4 + 2);
    server.delete(&parent).status(204);

    let grandchild = server.build(&format!("from={}&words=25", id_of(&child)), "");
    let fresh = server.build("words=25&normalize=l2", rows);
    for export in ["words", "labels", "tree"] {
        let [child, grandchild, fresh] =
            [&child, &grandchild, &fresh].map(|path| server.download(&format!("{path}/{export}")));
        assert!(child == fresh && grandchild == fresh, "{export}");
    }
    for vocabulary in [child, grandchild, fresh] {
        server.delete(&vocabulary).status(204);
    }
    assert_eq!(server.site.files(), [""; 0]);
}

#[test]
fn a_parent_may_be_deleted_while_its_child_waits() {
    let server = Server::on(Site::durable(), |_| {});
    let parent = server.build("", Rows::random(100, 4, 0).npy());
    let (server, gate) = gated(server.stop(), FaultPoint::JobClaimed);
    let (job, child) = server.submit(&format!("from={}&words=7", id_of(&parent)), "");
    server.delete(&parent).status(204);
    gate.open();
    server.await_success(&job);
    assert_eq!(server.array(&format!("{child}/tree")).shape, [99, 4]);
}

#[test]
fn a_recut_that_races_a_delete_is_refused_or_succeeds() {
    let server = Server::start();
    let client: &Client = &server;
    for _ in 0..10 {
        let parent = server.build("", Rows::random(50, 4, 0).npy());
        let replies = at_once(4, |index| match index {
            0 => client.delete(&parent),
            _ => client.post(&format!("/jobs?from={}&wait=60", id_of(&parent)), ""),
        });
        assert_eq!(replies[0].code, 204);
        for reply in &replies[1..] {
            assert!(reply.code == 404 || reply.json()["state"] == "succeeded", "{}", reply.json());
        }
    }
}

#[test]
fn a_recut_needs_stored_rows() {
    let server = Server::start();
    let recut = |parent: &str| server.post(&format!("/jobs?from={}", id_of(parent)), "");
    recut("nothing").problem(404, "vocabulary_not_found", &["nothing"]);
    recut(&server.import("", "1\n2\n")).problem(409, "no_tree", &[]);
}

#[test]
fn a_tree_that_does_not_serve_is_built_again_from_the_stored_rows() {
    let server = Server::on(Site::durable(), |_| {});
    let rows = Rows::random(300, 8, 0).npy();
    for (parent, asked, fresh) in [
        ("algorithm=plain-chain&threshold=0.5", "words=9", "words=9"),
        ("linkage=ward", "words=9&normalize=l2", "words=9&normalize=l2&linkage=ward"),
        ("exact=false&normalize=l2", "threshold=0.5", "threshold=0.5&normalize=l2"),
        ("sample=100", "words=9&sample=200", "words=9&sample=200"),
    ] {
        let parent = server.build(parent, rows.clone());
        let child = server.build(&format!("from={}&{asked}", id_of(&parent)), "");
        server.delete(&parent).status(204);
        let fresh = server.build(fresh, rows.clone());
        for export in ["words", "labels", "tree"] {
            let [child, fresh] =
                [&child, &fresh].map(|path| server.download(&format!("{path}/{export}")));
            assert!(child == fresh, "{asked}: {export}");
        }
        for vocabulary in [child, fresh] {
            server.delete(&vocabulary).status(204);
        }
        assert_eq!(server.site.files(), [""; 0]);
    }
}

#[test]
fn the_job_and_the_tree_say_which_tree_it_is() {
    let server = Server::start();
    let describe = |vocabulary: &str| {
        let (info, tree) = (server.get(vocabulary).ok(), server.get(&format!("{vocabulary}/tree")));
        let notes = info["input"]["notes"].as_array().unwrap().len();
        (
            info["options"]["exact"] == true,
            notes,
            tree.header("visword-tree"),
            tree.array().shape[0],
        )
    };
    let parent = server.build("words=10", Rows::bytes(21_000, 40, 0).npy());
    assert_eq!(describe(&parent), (false, 2, "partitioned".into(), 19_999));
    let child = |options: &str| server.build(&format!("from={}&{options}", id_of(&parent)), "");
    assert_eq!(describe(&child("words=20")), describe(&parent));
    assert_eq!(describe(&child("words=1000")), (false, 1, "partitioned".into(), 20_999));
    assert_eq!(describe(&child("words=10&cut=height")), (true, 0, "exact".into(), 20_999));
}

#[test]
fn a_job_that_an_older_node_gave_an_unfit_tree_builds_its_own() {
    let server = Server::on(Site::durable(), |_| {});
    let parent = server.build("exact=false", Rows::random(100, 4, 0).npy());
    let (server, gate) = gated(server.stop(), FaultPoint::JobClaimed);
    let (job, child) = server.submit(&format!("from={}&threshold=0.5", id_of(&parent)), "");
    server.site.sql(&format!(
        "INSERT INTO holds (owner, role, name, file) \
         SELECT '{}', role, name, file FROM holds WHERE role = 'tree' RETURNING file",
        id_of(&child)
    ));
    server.delete(&parent).status(204);
    gate.open();
    server.await_success(&job);
    assert_eq!(server.get(&format!("{child}/tree")).header("visword-tree"), "exact");
    eventually(|| server.site.files().len() == 4);
}
