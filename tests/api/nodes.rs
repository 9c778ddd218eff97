//! Several nodes on one PostgreSQL database and one S3 bucket.

use std::net::Ipv4Addr;
use std::sync::Arc;

use visword::http::Access;
use visword::service::NodeRole;
use visword::store::Location;

use crate::support::*;

fn node(site: &Arc<Site>, role: NodeRole) -> Server {
    Server::on(Arc::clone(site), |config| config.role = role)
}

#[test]
#[ignore = "needs servers.sh"]
fn two_hundred_jobs_over_three_workers_each_commit_once() {
    let site = Arc::new(Site::shared());
    // Starting together, the nodes also race to migrate the empty database.
    let nodes =
        at_once(4, |index| node(&site, if index == 0 { NodeRole::Api } else { NodeRole::Worker }));
    let (api, workers) = nodes.split_first().unwrap();
    let submit = |_| {
        (0..50).map(|seed| api.submit("", Rows::random(50, 4, seed).npy()).0).collect::<Vec<_>>()
    };
    for job in at_once(4, submit).concat() {
        api.await_success(&job);
    }
    let successes =
        |node: &Server| node.metric(r#"visword_job_duration_seconds_count{outcome="succeeded"}"#);
    eventually(|| workers.iter().map(successes).sum::<f64>() == 200.0);
    assert!(successes(api) == 0.0 && workers.iter().all(|worker| successes(worker) > 0.0));
    assert_eq!((api.items("/vocab?limit=1000").len(), site.files().len()), (200, 800));
}

#[test]
#[ignore = "needs servers.sh"]
fn a_worker_answers_only_probes_and_metrics() {
    let worker = node(&Site::shared().into(), NodeRole::Worker);
    for path in ["/healthz", "/readyz", "/metrics"] {
        worker.get(path).status(200);
    }
    worker.get("/jobs").problem(404, "route_not_found", &["worker"]);
}

#[test]
#[ignore = "needs servers.sh"]
fn any_node_serves_what_another_made_and_hears_of_changes() {
    let site = Arc::new(Site::shared());
    let [one, other, _worker] =
        [NodeRole::Api, NodeRole::Api, NodeRole::Worker].map(|role| node(&site, role));
    let dataset = one.post("/datasets", "").header("location");
    // This part is large enough to go to S3 in several pieces.
    other.put(&format!("{dataset}/parts/a"), Rows::random(80_000, 64, 0).npy()).status(201);
    let old = one.build(&format!("dataset={}&sample=100", id_of(&dataset)), "");
    assert_eq!(other.array(&format!("{old}/labels")).shape, [80_000]);

    let new = one.import("", "1");
    let live_on_other = || other.get("/vocab/live/words").status(200).header("visword-vocab-id");
    for vocabulary in [&old, &new] {
        other.get(&format!("{vocabulary}/words")).status(200);
        one.put(&format!("/aliases/live?vocab={}", id_of(vocabulary)), "").status(200);
        eventually(|| live_on_other() == id_of(vocabulary));
    }
    other.get(&format!("{old}/words")).status(200);
    one.delete(&old).status(204);
    eventually(|| other.get(&format!("{old}/words")).code == 404);
}

#[test]
#[ignore = "needs servers.sh"]
fn progress_and_cancellation_cross_nodes() {
    let site = Arc::new(Site::shared());
    let [api, _worker] = [NodeRole::Api, NodeRole::Worker].map(|role| node(&site, role));
    let (options, rows) = endless_job();
    let (job, _) = api.submit(options, rows);
    eventually(|| api.get(&job).ok()["progress"]["fraction"].as_f64() > Some(0.0));
    api.post(&format!("{job}/cancel"), "").status(200);
    api.build("", "1\n2\n");
}

#[test]
#[ignore = "needs servers.sh"]
fn a_worker_that_lost_its_lease_cannot_commit() {
    let site = Arc::new(Site::shared());
    let [stale_gate, successor_gate] = [(); 2].map(|()| Gate::at(FaultPoint::FilesWritten));
    // A lease of no length lapses between any two heartbeats.
    let stale = Server::on(Arc::clone(&site), |config| {
        (config.faults, config.limits.lease) = (stale_gate.faults(), std::time::Duration::ZERO);
    });
    let (job, vocabulary) = stale.submit("", "1\n2\n");
    stale_gate.await_arrivals(1);
    let successor = Server::on(Arc::clone(&site), |config| config.faults = successor_gate.faults());
    successor_gate.await_arrivals(1);

    stale_gate.open();
    eventually(|| {
        stale.metric(r#"visword_job_duration_seconds_count{outcome="interrupted"}"#) == 1.0
    });
    stale.get(&vocabulary).status(409);
    successor_gate.open();
    successor.await_success(&job);
    assert_eq!(site.files().iter().filter(|name| name.contains(".2.")).count(), 3);
    assert_eq!(site.files().len(), 4);
}

#[test]
#[ignore = "needs servers.sh"]
fn a_database_and_a_store_that_do_not_belong_together_are_refused() {
    let [used, other_used] = [(); 2].map(|()| Server::on(Site::shared(), |_| {}).stop());
    let [fresh, other_fresh] = [(); 2].map(|()| Arc::new(Site::shared()));
    for (with_database, with_store) in
        [(&used, &other_used), (&used, &fresh), (&other_fresh, &used)]
    {
        let access = Access::new(None, None, Ipv4Addr::LOCALHOST.into());
        let started = Server::try_on(Arc::clone(with_database), access, |config| {
            if let (Location::Shared { store_url, .. }, Location::Shared { store_url: other, .. }) =
                (&mut config.location, &with_store.location)
            {
                store_url.clone_from(other);
            }
        });
        assert!(started.err().unwrap().to_string().contains("do not belong together"));
    }
}

#[test]
#[ignore = "needs servers.sh"]
fn a_shared_folder_does_as_the_store() {
    let site = Arc::new(Site::shared());
    let [api, _worker] = [NodeRole::Api, NodeRole::Worker].map(|role| {
        Server::on(Arc::clone(&site), |config| {
            config.role = role;
            if let Location::Shared { store_url, .. } = &mut config.location {
                *store_url = format!("file://{}/volume", site.path().display());
            }
        })
    });
    assert_eq!(
        api.array(&format!("{}/words", api.build("words=2", "1\n2\n"))).rows().values,
        [1.0, 2.0]
    );
}
