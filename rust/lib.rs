//! The numerical engines of kranz. Only `bindings` knows Python.

#[cfg(feature = "python")]
mod bindings;
pub mod hypercube;
pub mod logistic;
pub mod pairwise;
pub mod stop;
