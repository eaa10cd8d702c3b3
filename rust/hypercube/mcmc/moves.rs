//! Small moves that the samplers share.

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use serde::{Deserialize, Serialize};

use super::Clock;
use crate::hypercube::Rng;
use crate::hypercube::stages::{Shape, StageCounts, features};

pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// The size of a Metropolis proposal, tuned during warm-up towards an acceptance rate.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stride {
    pub size: f64,
    goal: f64,
}

impl Stride {
    pub fn new(size: f64, goal: f64) -> Self {
        Self { size, goal }
    }

    pub fn accepts(&mut self, log_ratio: f64, clock: Clock, rng: &mut Rng) -> bool {
        let chance = if log_ratio.is_nan() { 0.0 } else { log_ratio.min(0.0).exp() };
        if clock.tuning() {
            let left = 1.0 - clock.iteration as f64 / clock.warm_up as f64;
            let gain = 0.02 + 0.5 * left * left;
            self.size = (self.size * (gain * (chance - self.goal)).exp()).clamp(1e-4, 2.0);
        }
        rng.random::<f64>() < chance
    }
}

/// A slice-sampling step from zero on a log-density.
pub fn slice(log_density: impl Fn(f64) -> f64, width: f64, rng: &mut Rng) -> f64 {
    let level = log_density(0.0) - rng.sample::<f64, _>(Exp1);
    let mut low = -width * rng.random::<f64>();
    let mut high = low + width;
    while high - low > 1e-9 * width {
        let point = low + (high - low) * rng.random::<f64>();
        if log_density(point) > level {
            return point;
        }
        *(if point < 0.0 { &mut low } else { &mut high }) = point;
    }
    0.0
}

/// Redraw the stage shape given the lengths of the paths.
pub fn redraw_shape(shape: &mut Shape, counts: &StageCounts, prior_sd: f64, rng: &mut Rng) {
    let (traits, branches) = (counts.steps.len() - 1, counts.steps.iter().sum::<f64>());
    let covariance = |a: usize, b: usize| {
        let sum = |term: &dyn Fn(Shape) -> f64| -> f64 {
            counts
                .steps
                .iter()
                .enumerate()
                .map(|(steps, count)| count * term(features(steps, traits)))
                .sum()
        };
        let centred = sum(&|f| f[a] * f[b]) - sum(&|f| f[a]) * sum(&|f| f[b]) / branches.max(1.0);
        centred + f64::from(a == b) / (prior_sd * prior_sd)
    };
    // Two directions along which the posterior is nearly independent, and its precision there.
    let (first, both, second) = (covariance(0, 0), covariance(0, 1), covariance(1, 1));
    for (direction, precision) in
        [([1.0, 0.0], first), ([-both / first, 1.0], second - both * both / first)]
    {
        let start = *shape;
        let moved = |by: f64| [start[0] + by * direction[0], start[1] + by * direction[1]];
        let log_density = |by: f64| {
            let [a, b] = moved(by);
            counts.log_likelihood([a, b]) - (a * a + b * b) / (2.0 * prior_sd * prior_sd)
        };
        *shape = moved(slice(log_density, 8.0 / precision.sqrt(), rng));
    }
}
