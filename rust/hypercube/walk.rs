//! Trajectories on a pairwise network.

use fearless_simd::{Simd, SimdBase, SimdMask};
use rand::RngExt;

use super::lanes::{LANES, Lanes, Real, lane, splat, vectorised};
use super::pairwise::{Rates, Weights};
use super::{Rng, State, pick};

/// Walkers that step together, so that the CPU overlaps their work.
const GROUP: usize = 16;

/// Fill `routes` with whole trajectories, each listing the traits in the order gained.
pub fn walk(weights: &Weights, routes: &mut [u8], rng: &mut Rng) {
    let range = weights.range();
    if range <= f32::LOG_RANGE {
        vectorised!(simd => walk_in::<_, f32>(simd, weights, routes, rng));
    } else if range <= f64::LOG_RANGE {
        vectorised!(simd => walk_in::<_, f64>(simd, weights, routes, rng));
    } else {
        for route in routes.chunks_mut(weights.traits) {
            let mut state: State = 0;
            for step in route {
                *step = pick(weights.log_next(state).into_iter().map(f64::exp), rng.random()) as u8;
                state |= 1 << *step;
            }
        }
    }
}

#[inline(always)]
fn walk_in<S: Simd, T: Real>(simd: S, weights: &Weights, routes: &mut [u8], rng: &mut Rng) {
    let traits = weights.traits;
    let mut model = Rates::<T>::default();
    model.load(weights);
    let mut rates = vec![Lanes::default(); GROUP * model.width];
    for group in routes.chunks_mut(GROUP * traits) {
        rates.chunks_exact_mut(model.width).for_each(|start| start.copy_from_slice(&model.base));
        for step in 0..traits {
            for (route, rates) in
                group.chunks_exact_mut(traits).zip(rates.chunks_exact(model.width))
            {
                route[step] = choose(simd, rates, rng) as u8;
            }
            for (route, rates) in
                group.chunks_exact(traits).zip(rates.chunks_exact_mut(model.width))
            {
                model.gain(simd, rates, route[step].into());
            }
        }
    }
}

/// An index in proportion to `rates`: first a lane, then a vector, both without branches.
#[inline(always)]
fn choose<S: Simd, T: Real>(simd: S, rates: &[Lanes<T>], rng: &mut Rng) -> usize {
    let zero = T::default();
    let mut running = splat(simd, zero);
    for rate in rates {
        running += rate.get(simd);
    }
    running += running.shift_elements_right::<1>(zero);
    running += running.shift_elements_right::<2>(zero);
    running += running.shift_elements_right::<4>(zero);
    let starts = running.shift_elements_right::<1>(zero).to_array();
    loop {
        let target = running[LANES - 1] * T::of(rng.random::<f32>().into());
        let column = running.simd_le(target).to_bitmask().count_ones() as usize % LANES;
        let (mut reached, mut row) = (starts[column], 0);
        for rate in &rates[..rates.len() - 1] {
            reached += rate.0[column];
            row += usize::from(reached <= target);
        }
        // Rounding can land on a trait that is already gained.
        if lane(rates, row * LANES + column) > zero {
            return row * LANES + column;
        }
    }
}
