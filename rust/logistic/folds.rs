//! Splits of the rows into training and test parts.

use std::ops::Range;

/// Three tables of folds by rows. A weight of zero leaves a row out of that part.
pub struct Folds<'a> {
    pub rows: usize,
    pub labels: &'a [bool],
    pub train: &'a [f32],
    pub test: &'a [f32],
}

impl Folds<'_> {
    pub fn count(&self) -> usize {
        self.labels.len() / self.rows
    }

    /// The folds in runs of at most `lanes`.
    pub(super) fn batches(&self, lanes: usize) -> Vec<Range<usize>> {
        let count = self.count();
        (0..count).step_by(lanes).map(|first| first..count.min(first + lanes)).collect()
    }
}
