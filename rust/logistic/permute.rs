//! A sequential permutation test of whether any of many features goes with the labels.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Context, Failure};

/// The most batches of sixteen permutations that are scored between looks at the count.
const LARGEST_WAVE: usize = 256;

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
    let score_all =
        |lanes: &[[f32; 16]]| dispatch!(level, simd => score(simd, features, whitening, lanes));
    let unpermuted: Vec<_> = labels.iter().map(|&label| [f32::from(label); 16]).collect();
    let observed = score_all(&unpermuted)[0];
    let mut seeds = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut count = Exceedances { exceeded: 0, drawn: 0 };
    let mut batches = 2;
    loop {
        let wave = (0..batches).map(|_| Xoshiro256PlusPlus::from_rng(&mut seeds)).collect();
        let scores = context.map(wave, |random| {
            context.check()?;
            Ok(score_all(&permutations(labels, random)))
        })?;
        for permuted in scores.into_iter().flatten() {
            count.drawn += 1;
            // Scores that are equal but for rounding are ties, which count against the gene.
            count.exceeded += u64::from(permuted >= observed * 0.999);
            if count.exceeded == enough || count.drawn == most {
                return Ok(count);
            }
        }
        batches = (2 * batches).min(LARGEST_WAVE);
    }
}

/// Sixteen permutations of the labels, one in each lane.
fn permutations(labels: &[bool], mut random: Xoshiro256PlusPlus) -> Vec<[f32; 16]> {
    let positives = labels.iter().filter(|&&label| label).count();
    let mut order: Vec<usize> = (0..labels.len()).collect();
    let mut lanes = vec![[0.0; 16]; labels.len()];
    (0..16).for_each(|lane| {
        for &unit in &*order.partial_shuffle(&mut random, positives).0 {
            lanes[unit][lane] = 1.0;
        }
    });
    lanes
}

#[inline(always)]
fn score<S: Simd>(simd: S, features: &[f32], whitening: &[f32], labels: &[[f32; 16]]) -> [f32; 16] {
    let zero = f32x16::splat(simd, 0.0);
    let mut squared_length = zero;
    for rows in whitening.chunks(4 * labels.len()) {
        for contrast in products(simd, rows, labels) {
            squared_length += contrast * contrast;
        }
    }
    let scale = f32x16::splat(simd, 1.0) / squared_length;
    let mut total = zero;
    for rows in features.chunks(4 * labels.len()) {
        for product in products(simd, rows, labels) {
            let square = product * product * scale;
            total += (square * square) * (square * square);
        }
    }
    total.into()
}

/// The products of up to four rows with the labels, which share each load; zero for the rest.
#[inline(always)]
fn products<S: Simd>(simd: S, rows: &[f32], labels: &[[f32; 16]]) -> [f32x16<S>; 4] {
    let (zero, length) = (f32x16::splat(simd, 0.0), labels.len());
    let count = rows.len() / length;
    let four = [0, 1, 2, 3].map(|row: usize| &rows[row.min(count - 1) * length..][..length]);
    let mut sums = [zero; 4];
    for (unit, label) in labels.iter().enumerate() {
        let label = f32x16::from_slice(simd, label);
        for (sum, row) in sums.iter_mut().zip(four) {
            *sum = label.mul_add(row[unit], *sum);
        }
    }
    let mut used = [zero; 4];
    used[..count].copy_from_slice(&sums[..count]);
    used
}
