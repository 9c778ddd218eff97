//! Selects extrema evenly from the sections of a panorama, so that one with high contrast does not
//! take the features of the others.

use super::Input;
use super::extrema::Extremum;
use super::strongest::Strongest;

/// A section may supply this multiple of its even quota, if other sections have too few extrema.
const MAX_QUOTA_FACTOR: usize = 2;

pub struct Selection {
    sections: Vec<Strongest>,
    /// The index of the longest axis, and its length in pixels.
    axis: usize,
    length: usize,
    max_count: usize,
}

impl Selection {
    pub fn new(input: Input<'_>, max_count: usize) -> Self {
        let capacity = (MAX_QUOTA_FACTOR * max_count.div_ceil(input.section_count)).min(max_count);
        let sections = (0..input.section_count).map(|_| Strongest::new(capacity)).collect();
        let axis = usize::from(input.size[1] > input.size[0]);
        Self { sections, axis, length: input.size[axis], max_count }
    }

    /// Returns the response below which no extremum is selected.
    #[inline]
    pub fn get_min_response(&self) -> f32 {
        self.sections.iter().map(Strongest::floor).fold(f32::INFINITY, f32::min)
    }

    #[inline]
    pub fn offer(&mut self, extremum: Extremum) {
        let position = (extremum.place[self.axis] as usize) << extremum.octave;
        let index = position.min(self.length - 1) * self.sections.len() / self.length;
        self.sections[index].offer(extremum);
    }

    /// Returns the strongest extremum of each section, then the second strongest, and so on.
    pub fn into_sorted(self) -> Vec<Extremum> {
        let sections: Vec<_> = self.sections.into_iter().map(Strongest::into_sorted).collect();
        let max_length = sections.iter().map(Vec::len).max().unwrap_or(0);
        (0..max_length)
            .flat_map(|rank| sections.iter().filter_map(move |section| section.get(rank)))
            .take(self.max_count)
            .copied()
            .collect()
    }
}
