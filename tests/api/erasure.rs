//! Removed images leave no descriptors in stored files, whatever runs beside their removal.

use visword::service::{Code, Error, Faults};

use crate::support::*;

const ROW_COUNT: usize = 50;

/// Returns those of the `seeds` whose image has its first row in some stored file.
fn find_stored_images(site: &Site, seeds: std::ops::Range<u64>) -> Vec<u64> {
    let read = |name| std::fs::read(site.path().join("files").join(name));
    let contents: Vec<_> = site.files().into_iter().flat_map(read).collect();
    let is_stored = |seed: &u64| {
        let image = Photo::new(ROW_COUNT, *seed);
        let row: Vec<_> =
            image.rows.iter().next().unwrap().iter().map(|&value| value as u8).collect();
        contents.iter().any(|content| content.windows(row.len()).any(|window| window == row))
    };
    seeds.filter(is_stored).collect()
}

/// Returns a collection whose images 0 to 7 share one pack.
fn create_collection(server: &Server) -> String {
    let collection = server.collection("");
    server.post(&format!("{collection}/images"), album(0..8, ROW_COUNT)).ok();
    collection
}

#[test]
fn delete_during_copy_of_its_pack_is_erased() {
    let (server, barrier) = gated(Site::folder(), FaultPoint::PackCopied);
    let collection = create_collection(&server);
    std::thread::scope(|scope| {
        scope.spawn(|| server.delete(&format!("{collection}/images/2")).status(204));
        barrier.await_arrivals(1);
        scope.spawn(|| server.delete(&format!("{collection}/images/7")).status(204));
        eventually(|| server.get(&collection).ok()["images"] == 6);
        barrier.open();
    });
    assert_eq!(find_stored_images(&server.site, 0..8), [0, 1, 3, 4, 5, 6]);
    assert!(server.site.sql("SELECT file FROM pending_erasures").is_empty());
    for name in [0, 1, 3, 4, 5, 6] {
        let response = server.get(&format!("{collection}/search?image={name}")).ok();
        assert_eq!(response["queries"][0]["rows"], ROW_COUNT);
    }
}

#[test]
fn replacement_erases_previous_content() {
    let server = Server::on(Site::folder(), |_| {});
    let collection = create_collection(&server);
    server.put(&format!("{collection}/images/0"), Photo::new(ROW_COUNT, 8).body()).status(200);
    server.put(&format!("{collection}/images/0"), Photo::new(ROW_COUNT, 9).body()).status(200);
    assert_eq!(find_stored_images(&server.site, 0..10), [1, 2, 3, 4, 5, 6, 7, 9]);
}

/// A server whose erasures all fail, as if it had been killed just before each.
fn start_without_erasure() -> Server {
    Server::on(Site::folder(), |config| {
        config.faults = Faults::new(|point| async move {
            match point {
                FaultPoint::ErasureQueued => Err(Error::new(Code::Unavailable, "injected")),
                _ => Ok(()),
            }
        });
    })
}

#[test]
fn interrupted_erasure_completes_after_restart() {
    let server = start_without_erasure();
    let collection = create_collection(&server);
    server.delete(&format!("{collection}/images/3")).status(204);
    assert_eq!(find_stored_images(&server.site, 3..4), [3]);
    let server = Server::on(server.crash(), |_| {});
    eventually(|| find_stored_images(&server.site, 0..8) == [0, 1, 2, 4, 5, 6, 7]);
}

#[test]
fn migration_erases_images_that_format_2_left_in_packs() {
    let server = start_without_erasure();
    let collection = create_collection(&server);
    server.post(&format!("{collection}/images"), album(8..10, ROW_COUNT)).ok();
    server.post(&format!("{collection}/images"), album(10..12, ROW_COUNT)).ok();
    server.put(&format!("{collection}/images/12"), Photo::new(ROW_COUNT, 12).body()).status(201);
    for name in [7, 9] {
        server.delete(&format!("{collection}/images/{name}")).status(204);
    }
    let site = server.stop();
    let query_intact_packs =
        || site.sql("SELECT file FROM images WHERE name IN ('10', '12') ORDER BY name");
    let intact_packs = query_intact_packs();
    site.sql("DROP TABLE pending_erasures");
    site.sql("DELETE FROM _sqlx_migrations WHERE version = 7");

    let _server = Server::on(site.clone(), |_| {});
    eventually(|| site.sql("SELECT file FROM pending_erasures").is_empty());
    assert_eq!(find_stored_images(&site, 6..13), [6, 8, 10, 11, 12]);
    assert_eq!(query_intact_packs(), intact_packs);
}

#[test]
fn more_concurrent_deletes_than_blocking_threads_all_succeed() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let server = Server::start();
    let collection = server.collection("");
    for batch in 0..20 {
        server.post(&format!("{collection}/images"), album(40 * batch..40 * batch + 40, 4)).ok();
    }
    // Each of the 20 packs keeps a quarter of its images, and so has to be copied.
    let requests: Vec<_> = (0..800)
        .filter(|name| name % 4 != 0)
        .map(|name| server.begin("DELETE", &format!("{collection}/images/{name}"), ""))
        .collect();
    for request in requests {
        request.expect(204);
    }
    assert_eq!(server.get(&collection).ok()["images"], 200);
}
