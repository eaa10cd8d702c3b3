from kranz import _hypercube_types, _logistic_types, _pairwise_types

__version__: str
hypercube = _hypercube_types
logistic = _logistic_types
pairwise = _pairwise_types

class Stop:
    def set(self) -> None: ...
    def is_set(self) -> bool: ...
