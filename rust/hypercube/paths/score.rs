//! The log-probability of paths, with its gradient or its information.
//!
//! A trait's weights act on every later step, so each takes a sum over the rest of its path and
//! all branches below. One sweep from the leaves gathers these sums.

use fearless_simd::{Simd, SimdBase};

use super::{Paths, Work, triangle};
use crate::hypercube::forest::{Forest, Origin};
use crate::hypercube::lanes::{Lanes, Real, lane, lane_mut, splat, zeroed};
use crate::hypercube::pairwise::Weights;
use crate::hypercube::{MAX_TRAITS, members};

#[derive(Default)]
pub struct Scratch<T> {
    /// The identity matrix.
    chosen: Vec<Lanes<T>>,
    /// As `Work::ends`: the sum over all steps below each inner node.
    below: Vec<Lanes<T>>,
    later: Vec<Lanes<T>>,
    sums: Vec<Lanes<T>>,
}

impl<T: Real> Work<T> {
    #[inline(always)]
    pub(super) fn score<S: Simd, const INFORMATION: bool>(
        &mut self,
        simd: S,
        forest: &Forest,
        paths: &Paths,
        weights: &Weights,
        out: &mut [f32],
    ) -> f64 {
        self.load(simd, forest, paths, weights);
        let (traits, width) = (forest.traits, self.model.width);
        let mut scratch = std::mem::take(&mut self.score);
        let Scratch { chosen, below, later, sums } = &mut scratch;
        if chosen.is_empty() {
            zeroed(chosen, traits * width);
            chosen
                .chunks_mut(width)
                .enumerate()
                .for_each(|(index, row)| *lane_mut(row, index) = T::of(1.0));
        }
        zeroed(below, self.ends.len());
        zeroed(later, width);
        zeroed(sums, if INFORMATION { triangle(traits) } else { traits } * width);
        let (mut log, mut product, mut inverses) = (0.0, 1.0, [T::default(); MAX_TRAITS]);
        for (index, node) in forest.nodes.iter().enumerate().rev() {
            let (path, start, end) =
                (paths.of(index), self.start_slot(forest, index), self.slots[index]);
            if path.is_empty() && end == 0 {
                continue;
            }
            let scored = node.origin != Origin::Given;
            if scored {
                for (rate, start) in self.along[..width].iter_mut().zip(&self.ends[start..]) {
                    rate.set(start.get(simd));
                }
                for (step, (&gained, inverse)) in path.iter().zip(&mut inverses).enumerate() {
                    let (rates, after) = self.along[step * width..].split_at_mut(width);
                    let mut total = splat(simd, T::default());
                    for ((rate, next), factor) in
                        rates.iter().zip(after).zip(self.model.factors(gained.into()))
                    {
                        total += rate.get(simd);
                        next.set(rate.get(simd) * factor.get(simd));
                    }
                    *inverse = T::of(1.0) / total.reduce_sum();
                    let (rate, inverse) = (lane(rates, gained.into()).wide(), inverse.wide());
                    if product * (rate * inverse) > 1e-280 {
                        product *= rate * inverse;
                    } else {
                        log += product.ln() + rate.ln() + inverse.ln();
                        product = 1.0;
                    }
                }
            }
            for (later, below) in later.iter_mut().zip(&below[end..]) {
                later.set(if end == 0 { splat(simd, T::default()) } else { below.get(simd) });
            }
            let mut state = paths.states[index];
            for (step, &gained) in path.iter().enumerate().rev() {
                let gained = usize::from(gained);
                let (rates, chosen) =
                    (&self.along[step * width..][..width], &chosen[gained * width..][..width]);
                let inverse = inverses[step % MAX_TRAITS];
                if INFORMATION {
                    for other in members(state) {
                        let pair = triangle(other.max(gained)) + other.min(gained);
                        for (sum, later) in sums[pair * width..].iter_mut().zip(later.iter()) {
                            sum.add(simd, later.get(simd));
                        }
                    }
                    state ^= 1 << gained;
                    for (later, rate) in later.iter_mut().zip(rates).filter(|_| scored) {
                        let probability = rate.get(simd) * inverse;
                        later.add(simd, probability - probability * probability);
                    }
                } else {
                    let sums = &mut sums[gained * width..][..width];
                    for (((sum, later), rate), chosen) in
                        sums.iter_mut().zip(later.iter_mut()).zip(rates).zip(chosen)
                    {
                        sum.add(simd, later.get(simd));
                        if scored {
                            later.add(simd, chosen.get(simd) - rate.get(simd) * inverse);
                        }
                    }
                }
            }
            for (below, later) in below[start..].iter_mut().zip(later.iter()) {
                below.add(simd, later.get(simd));
            }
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
