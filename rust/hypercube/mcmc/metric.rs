//! Linear maps under which a posterior is close to a standard normal.

use fearless_simd::{Simd, SimdBase, SimdFloat, f32x8};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::hypercube::lanes::{LANES, vectorised};
use crate::hypercube::paths::triangle;

/// A matrix A whose product with its transpose approximates the posterior covariance. It leaves
/// alone the coordinates whose prior precision is given as zero.
pub trait Metric {
    /// The transpose of A times a gradient.
    fn whiten(&self, gradient: &[f32], out: &mut [f32]);
    /// A times a momentum.
    fn colour(&self, momentum: &[f32], out: &mut [f32]);
}

type Vector = [f32; LANES];

#[inline(always)]
fn load<S: Simd>(simd: S, vector: &Vector) -> f32x8<S> {
    f32x8::load_array_ref(simd, vector)
}

/// The sum of products of two runs of vectors, lane by lane.
#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[Vector], right: &[Vector]) -> f32x8<S> {
    let mut sums = [f32x8::splat(simd, 0.0); 2];
    let ((pairs, odd), right) = (left.as_chunks::<2>(), &right[..left.len()]);
    for (left, right) in pairs.iter().zip(right.as_chunks::<2>().0) {
        sums[0] = load(simd, &left[0]).mul_add(load(simd, &right[0]), sums[0]);
        sums[1] = load(simd, &left[1]).mul_add(load(simd, &right[1]), sums[1]);
    }
    if let (Some(left), Some(right)) = (odd.first(), right.last()) {
        sums[0] = load(simd, left).mul_add(load(simd, right), sums[0]);
    }
    sums[0] + sums[1]
}

/// A block for each target trait, over all the weights that act on it. Eight targets are
/// factored and solved at once, one in each lane.
#[derive(Default, Serialize, Deserialize)]
pub struct BlockMetric {
    traits: usize,
    /// By group of targets, the packed Cholesky factor of the precision, its diagonal inverted.
    factors: Vec<Vector>,
}

impl BlockMetric {
    /// `information` is as `PathEngine::information` gives it.
    pub fn factor(&mut self, traits: usize, information: &[f32], precisions: &[f32]) {
        let (information, precisions) =
            (information.as_chunks().0, precisions.as_chunks::<LANES>().0);
        let width = traits.div_ceil(LANES);
        self.traits = traits;
        self.factors.resize(width * triangle(traits), [0.0; LANES]);
        vectorised!(simd => for (group, factor) in self.factors.chunks_mut(triangle(traits)).enumerate() {
            for row in 0..traits {
                let (above, current) = factor.split_at_mut(triangle(row));
                let given = |column: usize| &information[(triangle(row) + column) * width + group];
                let prior = &precisions[row * width + group];
                let free = load(simd, &prior.map(|precision| f32::from(precision > 0.0)));
                for column in 0..row {
                    let earlier = &above[triangle(column)..][..=column];
                    let rest = load(simd, given(column)) - dot(simd, &current[..column], earlier);
                    current[column] = (rest * load(simd, &earlier[column]) * free).to_array();
                }
                // The small excess keeps rounding from making the block singular.
                let rest = load(simd, given(row)) * 1.0001 - dot(simd, &current[..row], current);
                let pivot = rest.max(0.0) + load(simd, prior) + f32::MIN_POSITIVE;
                current[row] = (free / pivot.sqrt()).to_array();
            }
        });
    }

    /// Apply `solve` to each group's factor and its column of vectors.
    #[inline(always)]
    fn each_group(&self, input: &[f32], out: &mut [f32], solve: impl Fn(&[Vector], &mut [Vector])) {
        let (input, out) = (input.as_chunks::<LANES>().0, out.as_chunks_mut::<LANES>().0);
        let width = self.traits.div_ceil(LANES);
        let mut column = Vec::with_capacity(self.traits);
        for (group, factor) in self.factors.chunks(triangle(self.traits)).enumerate() {
            column.clear();
            column.extend(input[group..].iter().step_by(width));
            solve(factor, &mut column);
            out[group..]
                .iter_mut()
                .step_by(width)
                .zip(&column)
                .for_each(|(out, solved)| *out = *solved);
        }
    }
}

impl Metric for BlockMetric {
    fn whiten(&self, gradient: &[f32], out: &mut [f32]) {
        self.each_group(gradient, out, |factor, column| {
            vectorised!(simd => for row in 0..column.len() {
                let entries = &factor[triangle(row)..][..=row];
                let rest = load(simd, &column[row]) - dot(simd, &entries[..row], column);
                column[row] = (rest * load(simd, &entries[row])).to_array();
            })
        });
    }

    fn colour(&self, momentum: &[f32], out: &mut [f32]) {
        self.each_group(momentum, out, |factor, column| {
            vectorised!(simd => for row in (0..column.len()).rev() {
                let entries = &factor[triangle(row)..][..=row];
                let solved = load(simd, &column[row]) * load(simd, &entries[row]);
                column[row] = solved.to_array();
                for (value, entry) in column[..row].iter_mut().zip(entries) {
                    *value = load(simd, entry).mul_add(-solved, load(simd, value)).to_array();
                }
            })
        });
    }
}

/// An inverse square root of a full precision matrix.
#[derive(Default, Serialize, Deserialize)]
pub struct DenseMetric {
    root: Vec<f32>,
}

impl DenseMetric {
    /// `information` is over the `free` coordinates; its negative curvature counts as positive.
    pub fn new(information: &DMatrix<f64>, free: &[usize], precisions: &[f32]) -> Self {
        let sds: Vec<f64> =
            free.iter().map(|&place| f64::from(precisions[place]).sqrt().recip()).collect();
        let scaled = DMatrix::from_fn(free.len(), free.len(), |a, b| {
            (information[(a, b)] + information[(b, a)]) / 2.0 * sds[a] * sds[b]
        });
        let mut eigen = scaled.symmetric_eigen();
        eigen.eigenvalues.apply(|value| *value = (1.0 + value.abs()).sqrt().recip());
        let (root, size) = (eigen.recompose(), precisions.len());
        let mut padded = vec![0.0; size * size];
        for (a, &row) in free.iter().enumerate() {
            for (b, &column) in free.iter().enumerate() {
                padded[row * size + column] = (sds[a] * root[(a, b)]) as f32;
            }
        }
        Self { root: padded }
    }
}

impl Metric for DenseMetric {
    fn whiten(&self, gradient: &[f32], out: &mut [f32]) {
        out.fill(0.0);
        vectorised!(simd => for (row, &slope) in self.root.chunks_exact(gradient.len()).zip(gradient) {
            if slope != 0.0 {
                for (out, entry) in out.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
                    *out = load(simd, entry).mul_add(slope, load(simd, out)).to_array();
                }
            }
        });
    }

    fn colour(&self, momentum: &[f32], out: &mut [f32]) {
        vectorised!(simd => for (row, out) in self.root.chunks_exact(momentum.len()).zip(out.iter_mut()) {
            *out = dot(simd, row.as_chunks().0, momentum.as_chunks().0).reduce_sum();
        });
    }
}
