"""Types of `kranz._core.hypercube`."""
