//! Photos wherever descriptor files are taken.

use std::path::Path;

use reqwest::Method;

use crate::support::*;

const SCENES: [&str; 4] = ["astronaut", "chelsea", "coffee", "rocket"];

fn file(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn view(scene: &str, number: u8) -> Vec<u8> {
    file(&format!("samples/photos/{scene}-{number}.jpg"))
}

fn send(server: &Client, path: &str, more: Option<(&str, Vec<u8>)>) -> Reply {
    let photos = form(SCENES.map(|scene| (scene, view(scene, 1))).into_iter().chain(more));
    server.request(Method::POST, path).multipart(photos).into()
}

#[test]
fn a_vocabulary_reads_later_photos_as_it_read_its_own() {
    let server = Server::start();
    let job = send(&server, "/jobs?max_features=60&photo_size=300&words=20&wait=60", None)
        .status(202)
        .json();
    assert!(
        job["state"] == "succeeded"
            && job["input"]["format"] == "photo"
            && job["input"]["rows"] == 240,
        "{job}"
    );
    let built = format!("/vocab/{}", text(&job["vocab_id"]));
    let imported = server.import("", server.download(&format!("{built}/words?format=visword")));
    let again = server.build(&format!("from={}&words=10", id_of(&built)), "");
    for vocabulary in [built, imported, again] {
        let options = server.get(&vocabulary).ok()["options"].take();
        assert!(
            options["normalize"] == "rootsift"
                && options["max_features"] == 60
                && options["photo_size"] == 300
        );
        let rows = |options: &str| {
            server.post(&format!("{vocabulary}/encode?{options}"), view("coffee", 2)).ok()["images"]
                [0]["rows"]
                .take()
        };
        assert_eq!([rows(""), rows("max_features=7")], [60, 7]);
    }
    let plain = server.build("normalize=none", view("coffee", 1));
    assert_eq!(server.get(&plain).ok()["options"]["normalize"], "none");
    let of_unit_rows = server.import("", json!([vec![0.05; 128]]).to_string());
    server.post(&format!("{of_unit_rows}/nearest"), view("coffee", 1)).problem(
        422,
        "unsuitable_rows",
        &["normalize"],
    );
}

#[test]
fn photos_are_found_and_have_thumbnails_however_they_were_added() {
    let server = Server::on(Site::durable(), |_| {});
    let [by_form, by_dataset, singly] = [(); 3].map(|()| server.collection("max_features=400"));
    assert_eq!(
        send(&server, &format!("{by_form}/images"), Some(("rows", Rows::bytes(9, 128, 0).npy())))
            .ok()["added"],
        5
    );
    let dataset = server.post("/datasets", "").status(201).header("location");
    for scene in SCENES {
        server
            .put(&format!("{dataset}/parts/{scene}?max_features=400"), view(scene, 1))
            .status(201);
        assert_eq!(
            server.put(&format!("{singly}/images/{scene}"), view(scene, 1)).status(201).json()["width"],
            400
        );
    }
    assert_eq!(
        server.post(&format!("{by_dataset}/images?dataset={}&wait=60", id_of(&dataset)), "").json()
            ["state"],
        "succeeded"
    );
    server.await_jobs();
    let server = server.restart();
    for collection in [&by_form, &by_dataset, &singly] {
        let described = server.get(collection).ok();
        assert!(
            described["normalize"] == "rootsift" && described["max_features"] == 400,
            "{described}"
        );
        for scene in SCENES {
            let answer =
                server.post(&format!("{collection}/search"), view(scene, 2)).ok()["queries"][0]
                    .take();
            let verified: Vec<_> = answer["matches"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["verified"] == true)
                .collect();
            assert!(
                answer["rows"].as_u64() <= Some(400)
                    && verified.len() == 1
                    && verified[0]["image"] == scene,
                "{answer}"
            );
        }
        let thumbnail = server.get(&format!("{collection}/thumbnails/coffee")).status(200);
        assert!(
            thumbnail.header("content-type") == "image/jpeg"
                && thumbnail.body.starts_with(b"\xff\xd8")
        );
        server.delete(&format!("{collection}/images/coffee")).status(204);
        server.get(&format!("{collection}/thumbnails/coffee")).problem(404, "image_not_found", &[]);
    }
    server.get(&format!("{by_form}/thumbnails/rows")).problem(404, "no_thumbnail", &[]);
    let sideways = server
        .put(&format!("{singly}/images/sideways"), file("crates/photos/tests/data/sideways.jpg"))
        .status(201);
    let thumbnail = server.download(&format!("{singly}/thumbnails/sideways"));
    assert!(
        sideways.json()["width"].is_number() && !thumbnail.windows(4).any(|bytes| bytes == b"Exif")
    );
}

#[test]
fn each_part_of_panorama_is_verified() {
    let server = Server::start();
    let collection = server.collection("");
    let panorama = file("crates/photos/tests/data/panorama.jpg");
    server.put(&format!("{collection}/images/panorama"), panorama).status(201);
    for scene in SCENES {
        let response = server.post(&format!("{collection}/search"), view(scene, 1)).ok();
        assert_eq!(response["queries"][0]["matches"][0]["verified"], true, "{scene}: {response}");
    }
}

#[test]
fn featureless_photo_is_named_in_notes() {
    let server = Server::start();
    let blank = [&b"P5\n64 48\n255\n"[..], &[0; 64 * 48]].concat();
    let images = format!("{}/images", server.collection(""));
    let added = send(&server, &images, Some(("night.pgm", blank.clone()))).ok();
    let job = send(&server, "/jobs?words=20&wait=60", Some(("night.pgm", blank))).json();
    for notes in [&added["notes"], &job["input"]["notes"]] {
        assert!(text(&notes[0]).starts_with(r#"no features were found in "night.pgm""#), "{notes}");
    }
}

#[test]
fn a_words_patches_are_the_keypoints_whose_rows_are_nearest_to_it() {
    let server = Server::start();
    let collection = server.collection("");
    let photo = visword::photos::Photo::open(&view("astronaut", 1))
        .unwrap()
        .features(&Default::default())
        .unwrap();
    server.put(&format!("{collection}/images/a"), view("astronaut", 1)).status(201);
    let nearest = format!("/vocab/{}/nearest", text(&server.get(&collection).ok()["vocab_id"]));
    let words = server.post(&nearest, view("astronaut", 1)).ok()["words"].take();
    let keypoints = photo.keypoints().unwrap().unwrap().iter().enumerate();
    let expected: Vec<_> =
        keypoints.filter(|(row, _)| words[row][0] == 2).map(|(_, keypoint)| keypoint).collect();

    let word = server.get(&format!("{collection}/words/2?limit=1000")).ok();
    let patches = word["patches"].as_array().unwrap();
    assert!(
        word["rows"] == expected.len()
            && patches.len() == expected.len()
            && word["neighbours"][0]["word"] != 2
    );
    for patch in patches {
        let [x, y, scale] = ["x", "y", "scale"].map(|field| patch[field].as_f64().unwrap() as f32);
        assert!(
            expected.iter().any(
                |it| (it.x - x).hypot(it.y - y) < 0.02 && (it.scale / scale - 1.0).abs() < 0.05
            )
        );
    }
    server.get(&format!("{collection}/words/9999")).problem(400, "invalid_parameter", &["no word"]);
}

#[test]
fn a_photo_that_cannot_be_read_is_named_and_changes_nothing() {
    let server = Server::with(|config| config.memory_limit = 128 << 20);
    let collection = server.collection("");
    let declaring = |side: u16| {
        let mut photo = file("crates/photos/tests/data/progressive.jpg");
        let frame = photo.windows(2).position(|bytes| bytes == b"\xff\xc2").unwrap();
        photo[frame + 5..][..4].copy_from_slice(&[side.to_be_bytes(); 2].concat());
        photo
    };
    let images = format!("{collection}/images");
    for (content, status, code, cause) in [
        (view("rocket", 1)[..3000].to_vec(), 422, "invalid_file", "cut off"),
        (Vec::new(), 422, "invalid_file", "empty"),
        (file("crates/photos/tests/data/camera.nef"), 415, "unrecognised_format", "camera raw"),
        (declaring(15_000), 422, "invalid_file", "200 megapixels"),
    ] {
        send(&server, &images, Some(("bad.jpg", content))).problem(
            status,
            code,
            &["bad.jpg", cause],
        );
    }
    server.put(&format!("{images}/large"), declaring(14_000)).problem(
        422,
        "over_memory_limit",
        &[],
    );
    server.post(&format!("{images}?photo_size=3"), "").problem(
        400,
        "invalid_parameter",
        &["photo_size"],
    );
    assert!(server.items(&images).is_empty() && server.items("/vocab").is_empty());
}
