//! The rows that a build trains on, taken from memory or from a stream.

use super::distance::{Distance, check_metric_is_clear};
use super::plan::Plan;
use super::precision::PrecisionCheck;
use super::sample;
use super::stream::{Piece, RowBuffer, RowStream, for_each_piece};
use crate::control::Control;
use crate::descriptors::{
    DescriptorError, Descriptors, DescriptorsView, FeatureType, Rounding, Shape, unpack_bits,
};
use crate::error::{Error, RowsError};

enum Raw<'a> {
    Borrowed(DescriptorsView<'a>),
    Copied(Descriptors),
}

/// The training rows in each form that a build needs, and what it must know of the whole input.
pub(super) struct Training<'a> {
    raw: Raw<'a>,
    /// Where the rows are in the input, in order, if they are a sample.
    drawn: Option<Vec<usize>>,
    normalized: Option<Descriptors>,
    /// Binary rows with a column for each bit.
    unpacked: Option<Descriptors>,
    /// How many rows each image of the input has, if it has images.
    pub image_rows: Option<Vec<usize>>,
}

impl<'a> Training<'a> {
    /// Checks the `input`, and copies only a sample.
    pub fn borrow(plan: &Plan, input: DescriptorsView<'a>) -> Result<Self, Error> {
        plan.check_rows(input)?;
        let drawn = draw(plan);
        let raw = match &drawn {
            Some(drawn) => Raw::Copied(input.select(drawn.iter().copied())),
            None => Raw::Borrowed(input),
        };
        let image_rows = input.images().map(|all| all.iter().map(|image| image.rows).collect());
        Ok(Self::prepare(plan, raw, drawn, image_rows))
    }

    /// Reads the `input` once. It checks every row as [`Plan::check_rows`] does, and keeps only
    /// those to train on.
    pub fn gather<S: RowStream>(
        plan: &Plan,
        input: &S,
        control: &Control,
    ) -> Result<Self, S::Error> {
        let shape = input.shape();
        plan.check_shape(shape)?;
        let drawn = draw(plan);
        let mut wanted = drawn.as_deref();
        let mut kept = RowBuffer::new(Shape { rows: plan.training_rows(), ..shape });
        let (mut check, mut image_rows) = (ValueCheck::new(plan.distance), Vec::new());
        for_each_piece(input, |first_row, piece: Piece| {
            control.check()?;
            check.add(&piece.rows, first_row)?;
            image_rows.extend(piece.image_rows);
            let rows = piece.rows.view();
            let Some(wanted) = &mut wanted else {
                kept.push(rows.values());
                return Ok(());
            };
            while let Some(row) = wanted.first().filter(|&&row| row < first_row + rows.rows()) {
                kept.push(rows.row(row - first_row));
                *wanted = &wanted[1..];
            }
            Ok(())
        })?;

        let training_rows = kept.finish().with_feature_type(check.feature_type);
        check_metric_is_clear(training_rows.view(), plan.has_explicit_metric)
            .map_err(Error::from)?;

        // The rounding is known only now. Ordinary rows prove their spread within the first piece.
        let mut precision = PrecisionCheck::new(shape, check.finish()?.displacement());
        if precision.wants_rows() {
            for piece in input.pieces() {
                control.check().map_err(Error::from)?;
                precision.add(piece?.rows.view());
                if !precision.wants_rows() {
                    break;
                }
            }
        }
        precision.finish(plan.distance, plan.threshold()).map_err(Error::from)?;

        let listed = image_rows.iter().fold(0_usize, |sum, &rows| sum.saturating_add(rows));
        if !image_rows.is_empty() && listed != shape.rows {
            return Err(Error::from(DescriptorError::ImageRows { listed, rows: shape.rows }).into());
        }
        let image_rows = Some(image_rows).filter(|all| !all.is_empty());
        Ok(Self::prepare(plan, Raw::Copied(training_rows), drawn, image_rows))
    }

    fn prepare(
        plan: &Plan,
        raw: Raw<'a>,
        drawn: Option<Vec<usize>>,
        image_rows: Option<Vec<usize>>,
    ) -> Self {
        let mut training = Self { raw, drawn, normalized: None, unpacked: None, image_rows };
        training.normalized = plan.distance.prepare(training.raw());
        training.unpacked =
            (plan.distance == Distance::Hamming).then(|| unpack_bits(training.rows()));
        training
    }

    pub fn is_sample(&self) -> bool {
        self.drawn.is_some()
    }

    /// As they came.
    pub fn raw(&self) -> DescriptorsView<'_> {
        match &self.raw {
            Raw::Borrowed(rows) => *rows,
            Raw::Copied(rows) => rows.view(),
        }
    }

    /// As lookups compare them.
    pub fn rows(&self) -> DescriptorsView<'_> {
        self.normalized.as_ref().map_or(self.raw(), Descriptors::view)
    }

    /// As their means are taken.
    pub fn columns(&self) -> DescriptorsView<'_> {
        self.unpacked.as_ref().map_or(self.rows(), Descriptors::view)
    }

    /// Where a training row is in the input.
    pub fn input_row(&self, row: usize) -> usize {
        self.drawn.as_ref().map_or(row, |drawn| drawn[row])
    }
}

fn draw(plan: &Plan) -> Option<Vec<usize>> {
    let (total, count) = (plan.shape.rows, plan.training_rows());
    (count < total).then(|| sample::draw(total, count, plan.seed))
}

/// Checks the values of one piece after another, and joins their roundings.
struct ValueCheck {
    distance: Distance,
    feature_type: Option<FeatureType>,
    rounding: Option<Rounding>,
    /// A piece that looks like sign codes is an error only if all pieces hold only -1 and 1.
    sign_codes: Option<RowsError>,
    only_signs: bool,
}

impl ValueCheck {
    fn new(distance: Distance) -> Self {
        Self { distance, feature_type: None, rounding: None, sign_codes: None, only_signs: true }
    }

    fn add(&mut self, rows: &Descriptors, first_row: usize) -> Result<(), RowsError> {
        if rows.rows() == 0 {
            return Ok(());
        }
        self.feature_type = FeatureType::unify(self.feature_type, rows.feature_type())
            .map_err(RowsError::Malformed)?;
        let before = self.rounding.as_ref().unwrap_or(rows.rounding());
        self.rounding = Some(before.joined(rows.rounding()));
        self.only_signs = self.only_signs && rows.view().find(|value| value.abs() != 1.0).is_none();
        match self.distance.check_values(rows.view(), first_row) {
            Err(error @ RowsError::SignCodes { .. }) => {
                self.sign_codes.get_or_insert(error);
                Ok(())
            }
            other => other,
        }
    }

    fn finish(self) -> Result<Rounding, Error> {
        match self.sign_codes {
            Some(error) if self.only_signs => Err(error.into()),
            _ => Ok(self.rounding.unwrap_or_default()),
        }
    }
}
