//! The `kranz._core` extension module. Every call that computes releases the GIL.

mod hypercube;
mod logistic;
mod pairwise;

use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use crate::stop::Stop;

/// A cancellation flag that Rust loops can poll without the GIL.
#[pyclass(name = "Stop", module = "kranz._core", frozen)]
#[derive(Default)]
pub struct PyStop(pub Stop);

#[pymethods]
impl PyStop {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.set();
    }

    fn is_set(&self) -> bool {
        self.0.is_set()
    }

    /// Another process gets a flag of its own.
    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, Bound<'py, PyTuple>) {
        (py.get_type::<Self>(), PyTuple::empty(py))
    }
}

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // A panic still reaches Python as an exception, which the fronts report in one line.
    std::panic::set_hook(Box::new(|_| {}));
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<PyStop>()?;
    let engines: [(&str, Register); 3] = [
        ("hypercube", hypercube::register),
        ("logistic", logistic::register),
        ("pairwise", pairwise::register),
    ];
    for (name, register) in engines {
        let engine = PyModule::new(module.py(), name)?;
        register(&engine)?;
        module.add_submodule(&engine)?;
    }
    Ok(())
}
