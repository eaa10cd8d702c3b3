//! A sequential permutation test of whether any of many features goes with the labels.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Context, Failure};

/// How many of the permutations drawn scored at least as high as the true labels.
pub struct Exceedances {
    pub exceeded: u64,
    pub drawn: u64,
}

/// Permute `labels` until `enough` permutations have scored as high as they do, or `most` have
/// been drawn (Besag and Clifford 1991).
///
/// `features` and `whitening` hold rows as long as `labels`. For labels y, a feature f has the
/// correlation f·y / |whitening y|, and the score is the sum of the correlations' eighth powers,
/// which a few strong features dominate.
pub fn permutation_test(
    features: &[f32],
    whitening: &[f32],
    labels: &[bool],
    (enough, most): (u64, u64),
    seed: u64,
    context: &Context,
) -> Result<Exceedances, Failure> {
    let level = Level::new();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut lanes: Vec<_> = labels.iter().map(|&label| [f32::from(label); 16]).collect();
    let observed = dispatch!(level, simd => score(simd, features, whitening, &lanes))[0];
    let mut count = Exceedances { exceeded: 0, drawn: 0 };
    let mut order: Vec<usize> = (0..labels.len()).collect();
    let positives = labels.iter().filter(|&&label| label).count();
    loop {
        context.check()?;
        lanes.fill([0.0; 16]);
        for lane in 0..16 {
            for &unit in &*order.partial_shuffle(&mut random, positives).0 {
                lanes[unit][lane] = 1.0;
            }
        }
        for permuted in dispatch!(level, simd => score(simd, features, whitening, &lanes)) {
            count.drawn += 1;
            // Scores that are equal but for rounding are ties, which count against the gene.
            count.exceeded += u64::from(permuted >= observed * 0.999);
            if count.exceeded == enough || count.drawn == most {
                return Ok(count);
            }
        }
    }
}

#[inline(always)]
fn score<S: Simd>(simd: S, features: &[f32], whitening: &[f32], labels: &[[f32; 16]]) -> [f32; 16] {
    let zero = f32x16::splat(simd, 0.0);
    let mut squared_length = zero;
    for row in whitening.chunks_exact(labels.len()) {
        let contrast = dot(simd, row, labels);
        squared_length += contrast * contrast;
    }
    let scale = f32x16::splat(simd, 1.0) / squared_length;
    let mut total = zero;
    for row in features.chunks_exact(labels.len()) {
        let product = dot(simd, row, labels);
        let square = product * product * scale;
        total += (square * square) * (square * square);
    }
    total.into()
}

#[inline(always)]
fn dot<S: Simd>(simd: S, row: &[f32], labels: &[[f32; 16]]) -> f32x16<S> {
    let mut sum = f32x16::splat(simd, 0.0);
    for (&value, label) in row.iter().zip(labels) {
        sum = f32x16::from_slice(simd, label).mul_add(value, sum);
    }
    sum
}
