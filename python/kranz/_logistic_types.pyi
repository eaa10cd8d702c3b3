"""Types of `kranz._core.logistic`."""
