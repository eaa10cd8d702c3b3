//! Networks on the hypercube of trait sets, and inference over them.
