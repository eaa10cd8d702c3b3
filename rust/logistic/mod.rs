//! Batched logistic regression and feature elimination.
