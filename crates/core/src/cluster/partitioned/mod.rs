//! The partitioned build: cells are clustered down to a fraction of their size, and the survivors
//! are clustered in the same way, until few enough remain for one cell.

mod cells;
mod levels;
mod reduce;

pub use cells::{assign, split};
pub use levels::run;
