//! A Markov chain, for Python to advance, save and send.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{ForestArrays, array, require};
use crate::bindings::PyStop;
use crate::hypercube::mcmc::{Chain, Method, Request, Scale};

/// The fields of `kranz.landscape.plan.Plan`.
#[derive(FromPyObject)]
struct Plan {
    sampler: String,
    base_sd: (f64, f64, f64),
    interaction_sd: (f64, f64, f64),
    concentration: (f64, f64, f64),
    stage_sd: f64,
    sigma: f32,
    trajectories: u32,
    sweeps: usize,
    warm_up: usize,
    thinning: usize,
    seed: u64,
}

impl Plan {
    fn method(&self) -> PyResult<Method> {
        let [base, interaction, concentration] =
            [self.base_sd, self.interaction_sd, self.concentration]
                .map(|(median, spread, most)| Scale { median, spread, most });
        Ok(match self.sampler.as_str() {
            "paths" => Method::Paths { base, interaction, sweeps: self.sweeps },
            "exact" => Method::Exact { base, interaction },
            "edges" => Method::Edges { concentration },
            "paper" => Method::Paper { sigma: self.sigma, trajectories: self.trajectories },
            other => {
                return Err(PyValueError::new_err(format!(
                    "no sampler {other:?}: use paths, exact, edges or paper"
                )));
            }
        })
    }
}

#[pyclass(name = "Chain", module = "kranz._core.hypercube")]
pub struct PyChain(Chain);

fn refusal(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pymethods]
impl PyChain {
    #[new]
    fn new(py: Python, forest: ForestArrays, plan: Plan, index: u64) -> PyResult<Self> {
        let (forest, method) = (forest.read()?, plan.method()?);
        py.detach(|| {
            Chain::new(
                forest,
                method,
                plan.stage_sd,
                plan.warm_up,
                plan.thinning,
                (plan.seed, index),
            )
        })
        .map(Self)
        .map_err(refusal)
    }

    #[staticmethod]
    fn from_bytes(saved: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(saved).map(Self).map_err(refusal)
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        postcard::to_stdvec(&self.0).map_err(refusal)
    }

    #[getter]
    fn draws(&self) -> usize {
        self.0.draws()
    }

    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        until: usize,
        keep_every: usize,
        walkers: usize,
        stop: &PyStop,
    ) -> PyResult<Bound<'py, PyDict>> {
        require(keep_every > 0 && walkers > 0, "keep_every and walkers must be positive")?;
        let draws = py.detach(|| self.0.advance(Request { until, keep_every, walkers }, &stop.0));
        let (count, traits) = (draws.log_likelihood.len(), self.0.traits());
        let kept = [draws.networks.len(), draws.networks.first().map_or(0, Vec::len)];
        let out = PyDict::new(py);
        out.set_item("log_likelihood", array(py, &[count], draws.log_likelihood)?)?;
        out.set_item("acquisition", array(py, &[count, traits, traits], draws.acquisition)?)?;
        out.set_item("settings", array(py, &[count, 4], draws.settings.concat())?)?;
        out.set_item("networks", array(py, &kept, draws.networks.concat())?)?;
        Ok(out)
    }
}
