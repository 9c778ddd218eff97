//! Keeps the strongest extrema of a stream, in memory that does not depend on the photo.

use std::cmp::Reverse;

use super::INTERVALS;
use super::extrema::Extremum;

/// The weakest response that counts, in grey levels: a `contrastThreshold` of 0.01 in OpenCV.
pub const MIN_RESPONSE: f32 = 0.01 * 255.0 / INTERVALS as f32;

pub struct Strongest {
    extrema: Vec<Extremum>,
    count: usize,
    floor: f32,
}

impl Strongest {
    pub fn new(count: usize) -> Self {
        Self { extrema: Vec::new(), count, floor: MIN_RESPONSE }
    }

    /// No weaker extremum can be among the strongest.
    #[inline]
    pub fn floor(&self) -> f32 {
        self.floor
    }

    #[inline]
    pub fn offer(&mut self, extremum: Extremum) {
        if extremum.response >= self.floor {
            self.extrema.push(extremum);
            if self.extrema.len() >= 2 * self.count {
                self.prune();
            }
        }
    }

    /// Strongest first.
    pub fn into_sorted(mut self) -> Vec<Extremum> {
        self.prune();
        self.extrema
    }

    fn prune(&mut self) {
        // Positive floats order as their bits do.
        self.extrema.sort_by_key(|it| {
            (Reverse(it.response.to_bits()), it.octave, it.place.map(f32::to_bits))
        });
        // Fits from two samples can end in the same place.
        self.extrema.dedup();
        self.extrema.truncate(self.count);
        if let Some(weakest) = self.extrema.last().filter(|_| self.extrema.len() == self.count) {
            self.floor = weakest.response;
        }
    }
}
