//! Made-up images with keypoints, and calls on collections.

use super::{Client, Rows, Value, json};

/// An image that shares nothing with one of another seed.
pub struct Photo {
    pub rows: Rows,
    pub keypoints: Vec<[f32; 2]>,
}

impl Photo {
    pub fn new(rows: usize, seed: u64) -> Self {
        let places = Rows::bytes(rows, 2, !seed);
        Self {
            rows: Rows::bytes(rows, 24, seed),
            keypoints: places.iter().map(|xy| [xy[0], xy[1]]).collect(),
        }
    }

    /// The same at twice the size, and 100 pixels to the right.
    pub fn enlarged(self) -> Self {
        Self {
            keypoints: self.keypoints.iter().map(|[x, y]| [2.0 * x + 100.0, 2.0 * y]).collect(),
            ..self
        }
    }

    pub fn value(&self) -> Value {
        json!({"descriptors": self.rows.iter().collect::<Vec<_>>(), "keypoints": self.keypoints})
    }

    pub fn body(&self) -> String {
        self.value().to_string()
    }
}

/// One file of the photos of these `seeds`, each named by its seed.
pub fn album(seeds: std::ops::Range<u64>, rows: usize) -> String {
    let photos = seeds.map(|seed| (seed.to_string(), Photo::new(rows, seed).value()));
    Value::Object(photos.collect()).to_string()
}

impl Client {
    /// Returns the new collection's path.
    #[track_caller]
    pub fn collection(&self, options: &str) -> String {
        self.post(&format!("/collections?{options}"), "").status(201).header("location")
    }

    #[track_caller]
    pub fn matches(&self, collection: &str, options: &str, photo: &Photo) -> Value {
        self.post(&format!("{collection}/search?{options}"), photo.body()).ok()["queries"][0]["matches"].take()
    }

    /// The name of the best match, if that is verified.
    #[track_caller]
    pub fn recognise(&self, collection: &str, photo: &Photo) -> Option<String> {
        let best = &self.matches(collection, "k=1", photo)[0];
        best["image"].as_str().filter(|_| best["verified"] == true).map(String::from)
    }

    /// Waits until no job is queued or running.
    pub fn await_jobs(&self) {
        super::eventually(|| {
            ["queued", "running"]
                .iter()
                .all(|state| self.items(&format!("/jobs?state={state}")).is_empty())
        });
    }
}
