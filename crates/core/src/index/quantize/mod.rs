//! From rows to the float32 coordinates and int8 codes that bounds are computed on.

mod axes;
mod coarse_grid;
mod extent;
mod projected;
mod projection;

pub use axes::{Transform, principal_plane};
pub use coarse_grid::{CoarseCodes, NEVER_PASSES};
pub use extent::Extent;
pub use projected::{LeadingCoordinates, PointCoordinates, ProjectedPoint};
pub use projection::Projection;
