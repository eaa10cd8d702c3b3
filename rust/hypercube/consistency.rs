//! The fixed order of traits that explains the most rows.

use super::forest::Pattern;
use super::{State, full, members, subsets};
use crate::stop::Stop;

/// By dynamic programming over states; `None` after a stop.
///
/// A row is explained at the step that completes its present traits, if no absent one came
/// first. That depends on the edge alone, so the best order is a heaviest path.
pub fn best_order(traits: usize, rows: &[Pattern], stop: &Stop) -> Option<Vec<u8>> {
    let last = full(traits) as usize;
    // By trait and state: the rows first explained on reaching that state by that trait.
    let mut completed = vec![vec![0u32; last + 1]; traits];
    for row in rows.iter().take_while(|_| !stop.is_set()) {
        for gained in members(row.present) {
            for free in subsets(row.unknown(traits) as usize) {
                completed[gained][free | row.present as usize] += 1;
            }
        }
    }
    let mut best = vec![(0, 0); last + 1];
    for state in 1..=last {
        let through = |gained: usize| {
            (best[state ^ (1 << gained)].0 + completed[gained][state], gained as u8)
        };
        best[state] = members(state as State).map(through).max()?;
    }
    let (mut order, mut state) = (vec![0; traits], last);
    for step in order.iter_mut().rev() {
        *step = best[state].1;
        state ^= 1 << *step;
    }
    (!stop.is_set()).then_some(order)
}
