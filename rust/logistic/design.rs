//! The feature matrix that all fits share.

/// A row's value of a feature, less the feature's median.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    pub value: f32,
}

/// Features as sparse columns.
///
/// The intercept is free, so shifting a feature changes no coefficient. Most species share one
/// residue, so shifting by the median leaves few entries, and none for a constant feature.
pub struct Design {
    pub(super) rows: usize,
    pub(super) medians: Vec<f32>,
    entries: Vec<Entry>,
    starts: Vec<usize>,
}

impl Design {
    /// `values` holds one feature after another, each with `rows` values.
    pub fn new(values: &[f32], rows: usize) -> Self {
        let mut design = Self { rows, medians: vec![], entries: vec![], starts: vec![0] };
        let mut sorted = vec![0.0; rows];
        for feature in values.chunks_exact(rows) {
            sorted.copy_from_slice(feature);
            let median = *sorted.select_nth_unstable_by(rows / 2, f32::total_cmp).1;
            let shifted = (0..).zip(feature).map(|(row, x)| Entry { row, value: x - median });
            design.entries.extend(shifted.filter(|entry| entry.value != 0.0));
            design.medians.push(median);
            design.starts.push(design.entries.len());
        }
        design
    }

    pub fn features(&self) -> usize {
        self.medians.len()
    }

    pub(super) fn column(&self, feature: usize) -> &[Entry] {
        &self.entries[self.starts[feature]..self.starts[feature + 1]]
    }

    /// The features that are not constant.
    pub(super) fn varying(&self) -> Vec<usize> {
        (0..self.features()).filter(|&feature| !self.column(feature).is_empty()).collect()
    }
}
