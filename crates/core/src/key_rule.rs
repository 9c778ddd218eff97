//! What a search minimises.

/// How the key of a pair follows from its squared distance d² and its points' weights a and b.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum KeyRule {
    /// d² + a + b. With variances as weights this is average linkage; words weigh 0.
    #[default]
    Additive,
    /// d² / (a + b). With 1 / (2 × size) as weights this is Ward's linkage.
    Ward,
}

impl KeyRule {
    #[inline]
    pub fn key(self, squared_distance: f64, a: f64, b: f64) -> f64 {
        match self {
            Self::Additive => (a + b) + squared_distance,
            Self::Ward => squared_distance / (a + b),
        }
    }

    /// Of two weights, the one that gives smaller keys, and so a bound that holds for both.
    pub fn bounding_weight(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Additive => a.min(b),
            Self::Ward => a.max(b),
        }
    }
}
