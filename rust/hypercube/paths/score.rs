//! The log-probability of paths, with its gradient or its information.
//!
//! A trait's weights act on every later step, so each takes a sum over the rest of its path and
//! all branches below. One sweep from the leaves gathers these sums.

use fearless_simd::{Simd, SimdFloat};

use super::{Paths, Work, triangle};
use crate::hypercube::forest::{Forest, Origin};
use crate::hypercube::lanes::{Lanes, Real, lane, lane_mut, row_of, scale, total, zeroed};
use crate::hypercube::pairwise::Weights;
use crate::hypercube::{MAX_TRAITS, members};

#[derive(Default)]
pub struct Scratch<T> {
    /// The identity matrix.
    chosen: Vec<Lanes<T>>,
    /// As `Work::ends`: the sum over all steps below each inner node.
    below: Vec<Lanes<T>>,
    /// The rates at each step of one path.
    along: Vec<Lanes<T>>,
    sums: Vec<Lanes<T>>,
}

#[inline(always)]
fn add<S: Simd, T: Real>(simd: S, sums: &mut [Lanes<T>], row: &[T::Vector<S>]) {
    for group in 0..sums.len() {
        sums[group].add(simd, row[group]);
    }
}

#[cold]
fn log_of_product(factors: [f64; 3]) -> f64 {
    factors.map(f64::ln).iter().sum()
}

impl<T: Real> Work<T> {
    #[inline(always)]
    pub(super) fn gradient<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        forest: &Forest,
        paths: &Paths,
        weights: &Weights,
        out: &mut [f32],
    ) -> f64 {
        self.score::<S, WIDTH, false>(simd, forest, paths, weights, out)
    }

    #[inline(always)]
    pub(super) fn score<S: Simd, const WIDTH: usize, const INFORMATION: bool>(
        &mut self,
        simd: S,
        forest: &Forest,
        paths: &Paths,
        weights: &Weights,
        out: &mut [f32],
    ) -> f64 {
        self.load::<S, WIDTH>(simd, forest, paths, weights);
        let (traits, width) = (forest.traits, self.width::<WIDTH>());
        let mut scratch = std::mem::take(&mut self.score);
        let Scratch { chosen, below, along, sums } = &mut scratch;
        if chosen.is_empty() {
            zeroed(chosen, traits * width);
            zeroed(along, traits * width);
            chosen
                .chunks_mut(width)
                .enumerate()
                .for_each(|(index, row)| *lane_mut(row, index) = T::of(1.0));
        }
        // The leaves share the last row, which stays zero.
        zeroed(below, self.ends.len() + width);
        zeroed(sums, if INFORMATION { triangle(traits) } else { traits } * width);
        let (chosen, below, along, sums) =
            (&chosen[..], &mut below[..], &mut along[..], &mut sums[..]);
        let (mut log, mut product, mut inverses) = (0.0, 1.0, [T::default(); MAX_TRAITS]);
        for (index, node) in forest.nodes.iter().enumerate().rev() {
            let (path, start, end) =
                (paths.of(index), self.start_slot(forest, index), self.slots[index]);
            if path.is_empty() && end == 0 {
                continue;
            }
            let scored = node.origin != Origin::Given;
            if scored {
                let mut rates = row_of(simd, &self.ends[start..][..width]);
                for ((&gained, inverse), saved) in
                    path.iter().zip(&mut inverses).zip(along.chunks_exact_mut(width))
                {
                    for group in 0..width {
                        saved[group].set(rates[group]);
                    }
                    *inverse = T::of(1.0) / total::<S, T>(&rates[..width]);
                    scale(simd, &mut rates[..width], self.model.row(gained.into(), width));
                }
            }
            let mut later =
                row_of(simd, &below[if end == 0 { self.ends.len() } else { end }..][..width]);
            let mut state = paths.states[index];
            for (step, &gained) in path.iter().enumerate().rev() {
                let gained = usize::from(gained);
                if INFORMATION {
                    for other in members(state) {
                        let pair = triangle(other.max(gained)) + other.min(gained);
                        add(simd, &mut sums[pair * width..][..width], &later);
                    }
                    state ^= 1 << gained;
                } else {
                    add(simd, &mut sums[gained * width..][..width], &later);
                }
                if !scored {
                    continue;
                }
                let (rates, chosen) =
                    (&along[step * width..][..width], &chosen[gained * width..][..width]);
                let inverse = inverses[step % MAX_TRAITS];
                for group in 0..width {
                    let rate = rates[group].get(simd);
                    later[group] += if INFORMATION {
                        rate * inverse - (rate * inverse) * (rate * inverse)
                    } else {
                        rate.mul_add(-inverse, chosen[group].get(simd))
                    };
                }
                let (rate, inverse) = (lane(rates, gained).wide(), inverse.wide());
                if product * (rate * inverse) > 1e-280 {
                    product *= rate * inverse;
                } else {
                    log += log_of_product([product, rate, inverse]);
                    product = 1.0;
                }
            }
            add(simd, &mut below[start..][..width], &later);
        }
        // A target's own weight takes the place of its influence on itself, and always acts.
        for target in 0..traits {
            let mut own = target;
            if INFORMATION {
                own += triangle(target);
                for other in (0..traits).filter(|&other| other != target) {
                    let alone = lane(&sums[(triangle(other) + other) * width..], target);
                    let pair = triangle(other.max(target)) + other.min(target);
                    *lane_mut(&mut sums[pair * width..], target) = alone;
                }
            }
            *lane_mut(&mut sums[own * width..], target) = lane(below, target);
        }
        for (out, sum) in out.as_chunks_mut().0.iter_mut().zip(sums.iter()) {
            *out = sum.0.map(|value| value.wide() as f32);
        }
        self.score = scratch;
        log + product.ln()
    }
}
