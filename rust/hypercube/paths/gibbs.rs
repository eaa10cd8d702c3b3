//! The Gibbs update of paths: take one trait out of a subtree, and draw where it is gained.
//!
//! Given the other traits, a branch never has the trait, gains it at one of its steps, or starts
//! with it. Pruning the subtree over these three cases gives an exact draw.

use fearless_simd::{Simd, SimdBase, SimdFloat};
use rand::RngExt;

use super::{Paths, Work};
use crate::hypercube::forest::{Forest, Origin};
use crate::hypercube::lanes::{Real, lane, splat};
use crate::hypercube::pairwise::Weights;
use crate::hypercube::stages::Stages;
use crate::hypercube::{MAX_TRAITS, Rng};

/// Products are scaled down when they pass this.
const HUGE: f64 = 1e100;

/// Relative probabilities for one node.
#[derive(Clone, Copy, Default)]
struct Odds {
    /// Of its branch, in the three cases.
    never: f64,
    gains: f64,
    inherits: f64,
    /// Of all below it, when it lacks the trait and when it has it.
    if_absent: f64,
    if_present: f64,
    /// Where its steps start in `Scratch::positions`.
    first: usize,
}

#[derive(Default)]
pub struct Scratch {
    odds: Vec<Odds>,
    /// For each node and step, the weight of gaining the trait at that step or later.
    positions: Vec<f64>,
}

impl<T: Real> Work<T> {
    #[inline(always)]
    pub(super) fn sweep<S: Simd>(
        &mut self,
        simd: S,
        forest: &Forest,
        paths: &mut Paths,
        weights: &Weights,
        stages: &Stages,
        rng: &mut Rng,
    ) {
        self.load(simd, forest, paths, weights);
        let mut ratios = [0.0; MAX_TRAITS];
        for &(top, gained) in &forest.uncertain {
            let top = top as usize;
            let subtree = top..forest.nodes[top].end;
            if self.gibbs.odds.len() < subtree.len() {
                self.gibbs.odds.resize(subtree.len(), Odds::default());
                self.gibbs.positions.resize(subtree.len() * forest.traits, 0.0);
            }
            let mut first = 0;
            for index in subtree.clone() {
                paths.remove(index, gained);
                let node = &forest.nodes[index];
                let if_absent = f64::from(node.pattern.present >> gained & 1 == 0);
                let mut odds = Odds {
                    never: 1.0,
                    gains: 1.0,
                    inherits: 1.0,
                    if_absent,
                    if_present: 1.0,
                    first,
                };
                if node.origin != Origin::Given {
                    let path = paths.of(index);
                    self.weigh_steps(
                        simd,
                        self.slots[node.parent],
                        path,
                        gained.into(),
                        &mut ratios,
                        &mut odds,
                    );
                    first += path.len() + 1;
                    if node.origin == Origin::Branch {
                        let room = forest.traits - paths.states[node.parent].count_ones() as usize;
                        let (same, more) =
                            (stages.weights[path.len()], stages.weights[path.len() + 1]);
                        odds.gains *= more / same;
                        if index != top {
                            odds.inherits *= stages.totals[room] / stages.totals[room - 1];
                        }
                    }
                }
                if self.slots[index] != 0 {
                    self.update_end(simd, forest, paths, index);
                }
                self.gibbs.odds[index - top] = odds;
            }
            for index in (top + 1..subtree.end).rev() {
                let child = self.gibbs.odds[index - top];
                let parent = &mut self.gibbs.odds[forest.nodes[index].parent - top];
                parent.if_absent *= child.never * child.if_absent + child.gains * child.if_present;
                parent.if_present *= child.inherits * child.if_present;
                let scale = (parent.if_absent + parent.if_present + f64::MIN_POSITIVE).recip();
                parent.if_absent *= scale;
                parent.if_present *= scale;
            }
            for index in subtree {
                let (node, odds) = (&forest.nodes[index], self.gibbs.odds[index - top]);
                if paths.states[node.parent] >> gained & 1 == 0 {
                    let (without, with) =
                        (odds.never * odds.if_absent, odds.gains * odds.if_present);
                    let target = (without + with) * rng.random::<f64>();
                    if target < without {
                        continue;
                    }
                    let mut step = 0;
                    if node.origin != Origin::Given {
                        let later = &self.gibbs.positions[odds.first..][..=paths.of(index).len()];
                        let target = later[0] * (target - without) / with;
                        step = later[1..].iter().filter(|&&weight| weight > target).count();
                    }
                    paths.insert(index, step, gained);
                }
                paths.states[index] |= 1 << gained;
                if self.slots[index] != 0 {
                    let rates = &mut self.ends[self.slots[index]..][..self.model.width];
                    self.model.gain(simd, rates, gained.into());
                }
            }
        }
    }

    /// Weigh each place for `gained` in a path that lacks it, against leaving it out.
    #[inline(always)]
    fn weigh_steps<S: Simd>(
        &mut self,
        simd: S,
        start: usize,
        path: &[u8],
        gained: usize,
        ratios: &mut [f64; MAX_TRAITS],
        odds: &mut Odds,
    ) {
        let width = self.model.width;
        let (rates, effects) = (&mut self.along[..width], self.model.factors(gained));
        let positions = &mut self.gibbs.positions[odds.first..][..=path.len()];
        for (rate, start) in rates.iter_mut().zip(&self.ends[start..]) {
            rate.set(start.get(simd));
        }
        for ((&next, position), ratio) in
            path.iter().zip(positions.iter_mut()).zip(ratios.iter_mut())
        {
            let own = lane(rates, gained).wide();
            let (mut without, mut with) = (splat(simd, T::default()), splat(simd, T::default()));
            for ((rate, effect), factor) in
                rates.iter_mut().zip(effects).zip(self.model.factors(next.into()))
            {
                let current = rate.get(simd);
                without += current;
                with = current.mul_add(effect.get(simd), with);
                rate.set(current * factor.get(simd));
            }
            let without = without.reduce_sum().wide();
            *position = own / without;
            // How much likelier this step is with the trait than without.
            *ratio = lane(effects, next.into()).wide() * without / with.reduce_sum().wide();
        }
        let mut total = splat(simd, T::default());
        for rate in rates.iter() {
            total += rate.get(simd);
        }
        let mut later = lane(rates, gained).wide() / total.reduce_sum().wide();
        positions[path.len()] = later;
        for step in (0..path.len()).rev() {
            odds.inherits *= ratios[step];
            later += positions[step] * odds.inherits;
            positions[step] = later;
            if odds.inherits > HUGE {
                let scale = odds.inherits.recip();
                positions[step..].iter_mut().for_each(|weight| *weight *= scale);
                (later, odds.never, odds.inherits) = (later * scale, odds.never * scale, 1.0);
            }
        }
        odds.gains = later;
    }
}
