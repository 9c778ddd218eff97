//! What one of a collection's words stands for.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use crate::descriptors::Keypoint;
use crate::service::{Cost, Error, Service, blocking};

const NEIGHBOURS: usize = 6;

#[derive(Debug, Serialize, ToSchema)]
pub struct Word {
    word: usize,
    /// The number of words in the collection's vocabulary.
    words: usize,
    /// How many of the collection's rows fall in it.
    rows: usize,
    /// The largest of their keypoints.
    patches: Vec<Patch>,
    /// The words nearest to it.
    neighbours: Vec<Neighbour>,
}

/// A keypoint, with its scale to within 5% and its angle to within a degree.
#[derive(Debug, Serialize, ToSchema)]
struct Patch {
    image: String,
    x: f32,
    y: f32,
    scale: f32,
    angle: f32,
}

#[derive(Debug, Serialize, ToSchema)]
struct Neighbour {
    word: u32,
    distance: f64,
}

impl Service {
    /// With at most `limit` patches.
    pub async fn word(
        self: &Arc<Self>,
        id: &str,
        word: usize,
        limit: usize,
    ) -> Result<Word, Error> {
        let (snapshot, loaded) = self.snapshot(id).await?;
        let words = loaded.as_ref().map_or(0, |loaded| loaded.vocabulary.len());
        let permit = self.admit(Cost::answer(2048 * limit as u64)).await?;
        blocking(move || {
            let neighbours =
                loaded.and_then(|loaded| loaded.vocabulary.neighbours(word, NEIGHBOURS));
            let neighbours = neighbours.ok_or_else(|| {
                Error::invalid_parameter(format!(
                    "there is no word {word}: the collection has {words}, counted from 0"
                ))
            })?;
            let (rows, patches) = snapshot.index.rows_of_word(word as u32, limit);
            let patch = |(image, Keypoint { x, y, scale, angle }): (&str, _)| Patch {
                image: image.into(),
                x,
                y,
                scale,
                angle,
            };
            let neighbours = neighbours
                .iter()
                .map(|it| Neighbour { word: it.word, distance: it.distance })
                .collect();
            drop(permit);
            Ok(Word {
                word,
                words,
                rows,
                patches: patches.into_iter().map(patch).collect(),
                neighbours,
            })
        })
        .await
    }
}
