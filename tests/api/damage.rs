//! Stored data that is not as this version left it.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use visword::http::Access;

use crate::support::*;

fn refusal(site: &Arc<Site>) -> String {
    let access = Access::new(None, None, Ipv4Addr::LOCALHOST.into());
    Server::try_on(Arc::clone(site), access, |_| {}).err().expect("the service started").to_string()
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_bad_vocabulary_file_harms_only_its_own_vocabulary() {
    type Harm = fn(&Path);
    let harms: [(Harm, &str); 4] = [
        (|path| edit(path, |bytes| bytes.truncate(bytes.len() / 2)), "stored_file_damaged"),
        (
            |path| edit(path, |bytes| *bytes.iter_mut().nth_back(40).unwrap() ^= 1),
            "stored_file_damaged",
        ),
        (|path| fs::remove_file(path).unwrap(), "stored_file_damaged"),
        // The format version follows the eight bytes of the magic number.
        (|path| edit(path, |bytes| bytes[8] = 99), "stored_file_too_new"),
    ];
    for (harm, code) in harms {
        let server = Server::on(Site::folder(), |_| {});
        let [harmed, sound] = [0, 1].map(|seed| server.build("", Rows::random(100, 2, seed).npy()));
        for ending in ["words", "tree"] {
            harm(&server.site.file_ending(id_of(&harmed), ending));
        }
        let server = server.restart();
        for end in ["nearest?vector=1,2", "tree"] {
            server.get(&format!("{harmed}/{end}")).problem(500, code, &[]);
            server.get(&format!("{sound}/{end}")).status(200);
        }
        let (recut, _) = server.submit(&format!("from={}", id_of(&harmed)), "");
        assert_eq!(server.ended(&recut)["error"]["code"], code);
        server.delete(&harmed).status(204);
        eventually(|| server.site.files().len() == 4);
    }
}

#[test]
fn a_folder_that_lost_its_database_is_refused_not_swept() {
    let server = Server::on(Site::folder(), |_| {});
    server.import("", "1");
    let site = server.stop();
    fs::remove_file(site.path().join("visword.db")).unwrap();
    assert!(refusal(&site).contains("do not belong together"));
    assert_eq!(site.files().len(), 1);
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let site = Server::on(Site::folder(), |_| {}).stop();
    let database = rusqlite::Connection::open(site.path().join("visword.db")).unwrap();
    database.execute("UPDATE _sqlx_migrations SET version = version + 1000", []).unwrap();
    assert!(refusal(&site).contains("newer visword"));
}
