//! Adding, replacing, removing and searching images.

use reqwest::Method;
use visword::retrieval::{Collection, Features};

use crate::support::*;

#[test]
fn an_image_is_found_with_its_geometry_from_its_adding_to_its_removal() {
    let server = Server::start();
    let photos = server.collection("name=shelf");
    assert_eq!(server.matches(&photos, "", &Photo::new(9, 1)), json!([]));
    let path = format!("{photos}/images/shelf/a%20b.jpg");
    let added = server.put(&path, Photo::new(200, 1).enlarged().body()).status(201).json();
    assert!(added["name"] == "shelf/a b.jpg" && added["rows"] == 200 && added["keypoints"] == true);

    let best = server.matches(&photos, "points=true", &Photo::new(200, 1))[0].take();
    assert!(best["image"] == "shelf/a b.jpg" && best["verified"] == true, "{best}");
    let transform: [[f32; 3]; 2] = serde_json::from_value(best["transform"].clone()).unwrap();
    assert!(
        transform
            .as_flattened()
            .iter()
            .zip([2.0, 0.0, 100.0, 0.0, 2.0, 0.0])
            .all(|(a, b)| (a - b).abs() < 0.01)
    );
    let points: Vec<[f32; 4]> = serde_json::from_value(best["points"].clone()).unwrap();
    assert!(
        best["inliers"] == points.len()
            && points.iter().all(|&[x, y, u, v]| [u, v] == [2.0 * x + 100.0, 2.0 * y])
    );
    let bare = server.post(&format!("{photos}/search"), Photo::new(200, 1).rows.npy()).ok();
    let score = &bare["queries"][0]["matches"][0]["score"];
    let found = json!({"image": "shelf/a b.jpg", "score": score, "inliers": null, "verified": false, "transform": null});
    assert_eq!(bare, json!({"queries": [{"name": "0", "rows": 200, "matches": [found]}]}));

    server.put(&path, Photo::new(150, 2).body()).status(200);
    assert_eq!(server.recognise(&photos, &Photo::new(200, 1)), None);
    assert!(server.recognise(&photos, &Photo::new(150, 2)).is_some());
    let described = server.get(&photos).ok();
    assert!(described["images"] == 1 && described["rows"] == 150 && described["name"] == "shelf");
    assert!(
        described["stored_bytes"].as_u64() > Some(150 * 24)
            && server.items("/collections").len() == 1
    );

    server.delete(&path).status(204);
    assert_eq!(server.matches(&photos, "", &Photo::new(150, 2)), json!([]));
    for reply in
        [server.get(&path), server.delete(&path), server.get(&format!("{photos}/search?image=x"))]
    {
        reply.problem(404, "image_not_found", &[]);
    }
    server.delete(&photos).status(204);
    for end in ["", "/images", "/images/a", "/search?image=a", "/pairs"] {
        server.get(&format!("{photos}{end}")).problem(404, "collection_not_found", &[]);
    }
    assert!(server.items("/vocab").is_empty());
}

#[test]
fn the_service_and_the_library_give_the_same_answers() {
    let (server, file) = (Server::start(), album(0..12, 150));
    let photos = server.collection("normalize=rootsift");
    assert_eq!(server.post(&format!("{photos}/images"), file.clone()).ok()["added"], 12);
    let rows = visword::formats::read_bytes(file.as_bytes(), &Default::default(), u64::MAX)
        .unwrap()
        .descriptors;
    let mut library =
        Collection::new(serde_json::from_value(json!({"normalize": "rootsift"})).unwrap()).unwrap();
    library.add_all(&Features::all("", &rows).unwrap()).unwrap();

    let expected =
        serde_json::to_string(&library.search_image("7", Default::default()).unwrap()).unwrap();
    let stored = server.get(&format!("{photos}/search?image=7")).ok();
    assert_eq!(stored["queries"][0]["matches"], serde_json::from_str::<Value>(&expected).unwrap());
    let with_own = server.matches(&photos, "k=11", &Photo::new(150, 7));
    assert!(with_own[0]["image"] == "7" && with_own[1] == stored["queries"][0]["matches"][0]);

    let pairs = library.pairs(serde_json::from_value(json!({"k": 3})).unwrap()).unwrap();
    assert_eq!(
        server.get(&format!("{photos}/pairs?k=3&format=json")).ok(),
        json!({"pairs": pairs})
    );
    let lines: String = pairs.iter().map(|pair| pair.join(" ") + "\n").collect();
    assert_eq!(server.download(&format!("{photos}/pairs?k=3")), lines.as_bytes());
    server.put(&format!("{photos}/images/my%20photo"), "").status(201);
    server.get(&format!("{photos}/pairs")).problem(422, "unsuitable_name", &["my photo", "JSON"]);
    Reply::from(
        server
            .request(Method::GET, &format!("{photos}/pairs"))
            .header("accept", "application/json"),
    )
    .ok();
}

#[test]
fn answers_are_the_same_however_the_images_came_and_after_a_crash() {
    let server = Server::on(Site::durable(), |_| {});
    let vocabulary = server.import("", Rows::bytes(60, 24, 99).npy());
    let [whole, pieces] =
        [(); 2].map(|()| server.collection(&format!("vocab={}", id_of(&vocabulary))));
    server.post(&format!("{whole}/images"), album(0..30, 60)).ok();
    server.post(&format!("{pieces}/images"), album(20..45, 70)).ok();
    at_once(3, |thread| {
        for seed in (thread as u64..45).step_by(3) {
            let path = format!("{pieces}/images/{seed}");
            let reply = if seed < 30 {
                server.put(&path, Photo::new(60, seed).body())
            } else {
                server.delete(&path)
            };
            assert!(reply.code < 300, "{}", reply.json());
            server.matches(&pieces, "", &Photo::new(60, seed));
        }
    });
    let answers = |server: &Server, path: &str| {
        server.post(&format!("{path}/search?k=30&points=true"), album(25..33, 60)).ok()
    };
    let expected = answers(&server, &whole);
    assert_eq!(answers(&server, &pieces), expected);
    // Merges leave few segments, and no pack that holds a removed image.
    eventually(|| {
        server.site.sql("SELECT file FROM segments").len() < 12 && server.site.files().len() < 45
    });
    let server = Server::on(server.crash(), |_| {});
    assert_eq!(answers(&server, &pieces), expected);

    server.delete(&vocabulary).problem(409, "vocabulary_in_use", &["collection"]);
    [&whole, &pieces, &vocabulary].into_iter().for_each(|path| _ = server.delete(path).status(204));
    eventually(|| server.site.files().is_empty());
}

#[test]
fn adding_an_image_writes_one_file_and_removing_one_erases_its_rows() {
    let server = Server::on(Site::folder(), |_| {});
    let photos = server.collection("");
    server.post(&format!("{photos}/images"), album(0..40, 50)).ok();
    let before = server.site.files();
    server.put(&format!("{photos}/images/new"), Photo::new(50, 77).body()).status(201);
    let after = server.site.files();
    assert!(after.len() == before.len() + 1 && before.iter().all(|file| after.contains(file)));

    for (name, seed) in [("3", 3), ("new", 77)] {
        let row: Vec<u8> = Photo::new(50, seed)
            .rows
            .iter()
            .next()
            .unwrap()
            .iter()
            .map(|&value| value as u8)
            .collect();
        let is_stored = || {
            let contents = server
                .site
                .files()
                .into_iter()
                .map(|name| std::fs::read(server.site.path().join("files").join(name)));
            contents.flatten().any(|content| content.windows(row.len()).any(|window| window == row))
        };
        assert!(is_stored());
        server.delete(&format!("{photos}/images/{name}")).status(204);
        assert!(!is_stored());
    }
    assert_eq!(server.get(&format!("{photos}/search?image=4")).ok()["queries"][0]["rows"], 50);
}

#[test]
fn a_bad_request_changes_nothing() {
    let server = Server::on(Site::durable(), |_| {});
    let photos = server.collection("normalize=rootsift");
    let images = format!("{photos}/images");
    server.post(&images, album(0..3, 40)).ok();
    let state = || (server.get(&photos).ok(), server.items(&images), server.site.files());
    let (before, row) = (state(), [1; 24]);
    for (bad, code, cause) in [
        (json!({"descriptors": [[1, 2]]}), "invalid_file", "2 columns"),
        (json!({"descriptors": [vec![-1; 24]]}), "unsuitable_rows", "negative"),
        (
            json!({"descriptors": [row], "keypoints": [[1, 2], [3, 4]]}),
            "invalid_file",
            "2 for 1 rows",
        ),
        (json!({"descriptors": [row], "keypoints": [[1, 2, 3]]}), "invalid_file", "3 values"),
        (
            json!({"descriptors": [row], "keypoints": [[1, 2, -3, 0]]}),
            "invalid_file",
            "negative scale",
        ),
        (json!({"descriptors": [row], "keypoints": [[1, null]]}), "invalid_file", "keypoints"),
        (json!({"descriptors": [row], "keypoints": [[1, 1e300]]}), "invalid_file", "keypoints"),
    ] {
        // The good one is large enough to call for new words.
        server
            .post(&images, json!({"0": Photo::new(400, 9).value(), "x": bad}).to_string())
            .problem(422, code, &[cause]);
        server.put(&format!("{images}/0"), bad.to_string()).status(422);
        server.post(&format!("{photos}/search"), bad.to_string()).status(422);
    }
    let twice = form([("a", Rows::bytes(5, 24, 0).npy()), ("a", Rows::bytes(5, 24, 1).npy())]);
    Reply::from(server.request(Method::POST, &images).multipart(twice)).problem(
        422,
        "unsuitable_name",
        &["two"],
    );
    server.post(&images, Photo::new(5, 0).body()).problem(422, "unsuitable_name", &["PUT"]);
    server.put(&format!("{images}/0"), album(0..2, 5)).problem(
        422,
        "unsuitable_rows",
        &["2 images"],
    );
    server.post(&format!("{photos}/search?k=0"), "1").problem(
        400,
        "invalid_parameter",
        &["k must"],
    );
    server.post("/collections?metric=hamming&normalize=l2", "").status(400);
    server.post("/collections?vocab=none", "").problem(404, "vocabulary_not_found", &[]);
    assert_eq!(state(), before);
}

#[test]
fn a_damaged_pack_is_named_and_its_collection_can_be_deleted() {
    let server = Server::on(Site::folder(), |_| {});
    let photos = server.collection("");
    server.post(&format!("{photos}/images"), album(0..3, 40)).ok();
    let site = server.stop();
    for (table, cut) in [("images", true), ("segments", false)] {
        let path =
            site.path().join("files").join(&site.sql(&format!("SELECT file FROM {table}"))[0]);
        let mut content = std::fs::read(&path).unwrap();
        content[900] ^= 1;
        content.truncate(if cut { 1000 } else { usize::MAX });
        std::fs::write(path, content).unwrap();
    }
    let server = Server::on(site, |_| {});
    for reply in [
        server.get(&format!("{photos}/search?image=2")),
        server.post(&format!("{photos}/search"), Photo::new(9, 0).body()),
    ] {
        reply.problem(500, "stored_file_damaged", &[]);
    }
    server.delete(&photos).status(204);
}

#[test]
fn images_that_race_to_be_first_are_all_found() {
    let server = Server::start();
    let photos = server.collection("metric=hamming");
    at_once(12, |seed| {
        server
            .put(&format!("{photos}/images/{seed}"), Photo::new(120, seed as u64).body())
            .status(201)
    });
    server.await_jobs();
    assert!((0..12).all(|seed| server.recognise(&photos, &Photo::new(120, seed)) == Some(seed.to_string())));
    // Only the last of its own vocabularies is left, and that suits at least half of its rows.
    let [vocabulary] = &server.items("/vocab")[..] else { panic!() };
    assert!(
        vocabulary["id"] == server.get(&photos).ok()["vocab_id"]
            && vocabulary["words"].as_u64() >= Some(4)
    );
    let page = server.get(&format!("{photos}/images?limit=2&after=1")).ok();
    assert!(page["items"][0]["name"] == "10" && page["next"] == "11");
}

#[test]
#[ignore = "needs servers.sh"]
fn another_node_sees_each_change_at_once() {
    let site = std::sync::Arc::new(Site::shared());
    let nodes = at_once(2, |_| Server::on(site.clone(), |_| {}));
    let photos = nodes[0].collection("");
    for seed in 0..20 {
        let (writer, reader, photo) =
            (&nodes[seed % 2], &nodes[1 - seed % 2], Photo::new(100, seed as u64));
        writer.put(&format!("{photos}/images/{seed}"), photo.body()).status(201);
        assert_eq!(reader.recognise(&photos, &photo), Some(seed.to_string()));
        if seed % 3 == 0 {
            writer.delete(&format!("{photos}/images/{seed}")).status(204);
            assert_eq!(reader.recognise(&photos, &photo), None);
        }
    }
}
