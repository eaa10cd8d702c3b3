//! The likelihood of a table under one pairwise network.

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use super::{Array, Cells, array, on_threads, patterns, require};
use crate::hypercube::EXACT_LIMIT;
use crate::hypercube::exact::{Exact, Gradient, Rows, Wanted};
use crate::hypercube::network::Network;
use crate::hypercube::pairwise::Weights;
use crate::hypercube::stages::{Shape, Stages};

type Matrix<'py> = PyReadonlyArray2<'py, f32>;

#[pyclass(module = "kranz._core.hypercube")]
pub struct Likelihood {
    traits: usize,
    exact: Exact,
    rows: Rows,
}

impl Likelihood {
    fn read(&self, weights: &Matrix, shape: Shape) -> PyResult<(Weights, Vec<f64>)> {
        let matrix = weights.as_array();
        let values: Vec<f32> = matrix.iter().copied().collect();
        require(matrix.dim() == (self.traits, self.traits), "weights must be traits by traits")?;
        require(values.iter().all(|value| value.is_finite()), "weights must be finite")?;
        Ok((
            Weights::from_matrix(self.traits, &values),
            Stages::new(shape, self.traits).probabilities(),
        ))
    }
}

#[pymethods]
impl Likelihood {
    #[new]
    fn new(cells: Cells) -> PyResult<Self> {
        let (traits, rows) = patterns(&cells, EXACT_LIMIT)?;
        Ok(Self { traits, exact: Exact::new(traits, &rows), rows: Rows::new(traits, &rows) })
    }

    /// The exact log-likelihood; `precise` rules out single precision.
    #[pyo3(signature = (weights, shape = [0.0; 2], precise = false))]
    fn value(&mut self, py: Python, weights: Matrix, shape: Shape, precise: bool) -> PyResult<f64> {
        let (weights, stages) = self.read(&weights, shape)?;
        Ok(py.detach(|| {
            self.exact.evaluate(&weights, &stages, Wanted { precise, ..Wanted::default() })
        }))
    }

    /// The exact log-likelihood and its gradient by the weights.
    #[pyo3(signature = (weights, shape = [0.0; 2]))]
    fn gradient<'py>(
        &mut self,
        py: Python<'py>,
        weights: Matrix,
        shape: Shape,
    ) -> PyResult<(f64, Array<'py, f32>)> {
        let (weights, stages) = self.read(&weights, shape)?;
        let mut gradient = Gradient::zero(self.traits);
        let wanted = Wanted { gradient: Some(&mut gradient), ..Wanted::default() };
        let value = py.detach(|| self.exact.evaluate(&weights, &stages, wanted));
        Ok((value, array(py, &[self.traits; 2], gradient.weights.to_matrix())?))
    }

    /// The paper's estimate from simulated trajectories, with uniform stages.
    fn estimate(
        &mut self,
        py: Python,
        weights: Matrix,
        trajectories: usize,
        seed: u64,
        threads: usize,
    ) -> PyResult<f64> {
        let (weights, stages) = self.read(&weights, [0.0; 2])?;
        let network = Network::Pairwise(weights);
        on_threads(py, threads, || {
            network.estimate_log_likelihood(&mut self.rows, &stages, trajectories, seed)
        })
    }
}
