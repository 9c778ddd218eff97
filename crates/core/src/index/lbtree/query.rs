//! A query, and what is computed of it once for a whole search.

use crate::bounds::{self, LIMIT_FACTOR};
use crate::descriptors::Row;
use crate::index::quantize::{CoarseCodes, ProjectedPoint, Projection};
use crate::key_rule::KeyRule;
use crate::simd::{KeyBounder, Quantised};

#[derive(Debug, Clone, Copy)]
pub struct Query<'a> {
    pub row: Row<'a>,
    pub weight: f64,
}

#[derive(Debug, Clone, Default)]
pub struct PreparedQuery {
    pub point: ProjectedPoint,
    /// For nodes, which work on the leading coordinates.
    pub node_bounder: KeyBounder,
    /// For the fine filter, which works on the centred ones.
    pub leaf_bounder: KeyBounder,
    /// Valid once [`Self::prepare_coarse`] has run. Among prunable leaves it seldom has to.
    pub coarse: CoarseCodes,
    has_coarse: bool,
    /// Its quads on the shared grid, once a leaf has needed them.
    pub shared_codes: Vec<i32>,
    pub shared_quantised: Option<Quantised>,
    /// Keys above this, in projected units, are of no interest.
    pub limit: f32,
    /// The leaf that it descended to, which is searched before all others.
    pub first_leaf: u32,
}

impl PreparedQuery {
    pub fn prepare(&mut self, projection: &Projection, rule: KeyRule, query: Query<'_>) {
        projection.apply(query.row, &mut self.point);
        self.node_bounder = KeyBounder {
            rule,
            weight: projection.scale_weight(rule, query.weight),
            rel_error_factor: bounds::rel_error_factor(projection.dim()),
            abs_error: self.point.leading_error,
        };
        self.leaf_bounder = KeyBounder { abs_error: self.point.centred_error, ..self.node_bounder };
        self.has_coarse = false;
        self.shared_quantised = None;
    }

    #[inline]
    pub fn prepare_coarse(&mut self, projection: &Projection) {
        if let (Some(grid), false) = (&projection.coarse, self.has_coarse) {
            grid.encode(projection.backend, self.point.coordinates(), &mut self.coarse);
            self.has_coarse = true;
            self.set_floors(projection);
        }
    }

    /// Sets the largest key of interest.
    pub fn set_limit(&mut self, projection: &Projection, key: f64) {
        // The last term covers a key that underflows, and the cap keeps empty lanes above the limit.
        let limit =
            ((projection.scale_key(key) * LIMIT_FACTOR) as f32 + f32::MIN_POSITIVE).min(f32::MAX);
        if std::mem::replace(&mut self.limit, limit) != limit {
            self.set_floors(projection);
        }
    }

    fn set_floors(&mut self, projection: &Projection) {
        if let (Some(grid), true) = (&projection.coarse, self.has_coarse) {
            let KeyBounder { rule, weight, .. } = self.node_bounder;
            grid.set_floors(&mut self.coarse, rule, weight, self.limit);
        }
    }
}
