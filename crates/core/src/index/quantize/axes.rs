//! The axes that points are projected onto: principal ones, or Haar wavelets.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::bounds::ORTHONORMAL_TOLERANCE;
use crate::choice::choice;
use crate::descriptors::DescriptorsView;
use crate::tuning::{AXIS_PASSES, SPARE_AXES, WINSOR_QUANTILE};

choice! {
    /// The transform under the LB-tree. It changes the speed of lookups, never an answer.
    Transform {
        /// Principal axes.
        #[default]
        Pca,
        /// Haar wavelets, for autocorrelated rows.
        Haar,
        /// The columns as they are.
        None,
    }
}

const MAX_EIGEN_STEPS: usize = 100_000;

/// Up to `count` orthonormal columns, those of most variance first, by subspace iteration: the
/// cost is linear in the width. `sample` comes from [`winsorize`], and has a point in each column. The
/// axes need not be accurate, since any orthonormal ones give valid bounds.
pub fn principal_axes(sample: &DMatrix<f32>, count: usize) -> DMatrix<f64> {
    let (dim, points) = sample.shape();
    let tracked = (count + SPARE_AXES).min(dim);
    let transposed = sample.transpose();
    let mut basis = DMatrix::<f64>::identity(dim, tracked);
    if tracked < dim {
        // The iteration starts from sampled points; a trace of the identity keeps them independent.
        basis = DMatrix::from_fn(dim, tracked, |row, axis| {
            basis[(row, axis)] * 1e-3 + f64::from(sample[(row, axis % points)])
        });
        for _ in 0..AXIS_PASSES {
            let stretched = sample * (&transposed * basis.cast::<f32>());
            basis = stretched.cast::<f64>().qr().q();
        }
    }
    let coordinates = &transposed * basis.clone().cast::<f32>();
    let scatter = (coordinates.transpose() * coordinates).cast::<f64>();
    let kept = count.min(tracked);
    let Some(eigen) = SymmetricEigen::try_new(scatter, 1e-7, MAX_EIGEN_STEPS) else {
        return basis.columns(0, kept).into_owned();
    };
    let mut order: Vec<usize> = (0..tracked).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    basis * eigen.eigenvectors.select_columns(&order[..kept])
}

/// The coordinates of `rows` on their two principal axes.
pub fn principal_plane(rows: DescriptorsView<'_>) -> Vec<[f64; 2]> {
    let mut points = DMatrix::from_vec(rows.dim(), rows.rows(), rows.to_floats()).cast::<f64>();
    let mean = points.column_mean();
    points.column_iter_mut().for_each(|mut point| point -= &mean);
    let coordinates = principal_axes(&winsorize(points.clone()), 2).tr_mul(&points);
    // Rows of one column have no second axis.
    let coordinate = |axis: usize, row: usize| coordinates.get((axis, row)).copied().unwrap_or(0.0);
    (0..rows.rows()).map(|row| [coordinate(0, row), coordinate(1, row)]).collect()
}

/// Whether the columns are orthonormal, as exactness needs.
pub fn is_orthonormal(axes: &DMatrix<f64>) -> bool {
    (axes.transpose() * axes).is_identity(ORTHONORMAL_TOLERANCE)
}

/// Centres a sample, pulls in its outliers, which would own the axes, and scales it to about 1.
pub fn winsorize(mut sample: DMatrix<f64>) -> DMatrix<f32> {
    const ROWS_FOR_MEDIAN: usize = 63;
    let step = sample.ncols().div_ceil(ROWS_FOR_MEDIAN);
    let medians = sample
        .row_iter()
        .map(|values| quantile(&mut values.iter().copied().step_by(step).collect::<Vec<_>>(), 0.5));
    let median = nalgebra::DVector::from_iterator(sample.nrows(), medians);
    sample.column_iter_mut().for_each(|mut point| point -= &median);
    let mut norms: Vec<f64> = sample.column_iter().map(|point| point.norm()).collect();
    let cap = quantile(&mut norms, WINSOR_QUANTILE);
    for mut point in sample.column_iter_mut() {
        let norm = point.norm();
        if norm > cap {
            point *= cap / norm;
        }
    }
    let mean = sample.column_mean();
    sample.column_iter_mut().for_each(|mut point| point -= &mean);
    let unit = cap.max(f64::MIN_POSITIVE).recip();
    DMatrix::from_vec(
        sample.nrows(),
        sample.ncols(),
        sample.as_slice().iter().map(|value| (value * unit) as f32).collect(),
    )
}

/// The value that `share` of `values` lie below. They are left in another order.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The coarsest `count` Haar wavelets over the columns, padded to a power of two.
pub fn haar_axes(dim: usize, count: usize) -> DMatrix<f64> {
    let padded = dim.next_power_of_two();
    DMatrix::from_fn(dim, count.min(padded), |column, axis| {
        let Some(level) = axis.checked_ilog2() else {
            return (padded as f64).sqrt().recip();
        };
        let support = padded >> level;
        if column / support != axis - (1 << level) {
            return 0.0;
        }
        let sign = if column % support < support / 2 { 1.0 } else { -1.0 };
        sign / (support as f64).sqrt()
    })
}
