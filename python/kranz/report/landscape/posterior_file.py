"""`posterior.nc`: ArviZ's groups, and a `networks` group from which kranz predicts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kranz.errors import InputError
from kranz.landscape.ensemble import Ensemble
from kranz.landscape.fitting import Fit

NAME = "posterior.nc"
_SAVED_NETWORKS = 2000
_SAVED_NUMBERS = 8_000_000


@dataclass(frozen=True)
class SavedNetworks:
    traits: tuple[str, ...]
    losses: bool
    ensemble: Ensemble


def write_posterior(fit: Fit, path: Path) -> None:
    import netCDF4

    chains, draws = fit.log_likelihood.shape
    series = ("chain", "draw")
    places = {"chain": np.arange(chains), "draw": np.arange(draws)}
    traits = {"trait": np.array(fit.data.traits, object)}
    learned = {name: (series, values) for name, values in fit.scales.items() if np.ptp(values)}
    if fit.plan.stage_sd:
        learned |= {
            name: (series, fit.stage_shape[..., index])
            for index, name in enumerate(("stage_slope", "stage_curvature"))
        }
    with netCDF4.Dataset(path.absolute(), "w") as file:
        _add_group(
            file,
            "posterior",
            places | traits,
            {"mean_step": ((*series, "trait"), fit.mean_step)} | learned,
        )
        _add_group(
            file, "sample_stats", places, {"total_log_likelihood": (series, fit.log_likelihood)}
        )
        if fit.plan.sampler != "paper" and len(fit.ensemble):
            kept = fit.ensemble.at_most(
                min(_SAVED_NETWORKS, max(200, _SAVED_NUMBERS // fit.ensemble.networks.shape[1]))
            )
            arrays = {
                "network": (("sample", "number"), kept.networks),
                "stage_shape": (("sample", "term"), kept.shapes),
                "mean_step": (("sample", "trait"), kept.mean_steps),
            }
            group = _add_group(file, "networks", traits, arrays)
            group.setncatts({"encoding": kept.encoding, "losses": int(fit.data.losses)})


def _add_group(file: Any, name: str, coordinates: dict[str, Any], variables: dict[str, Any]) -> Any:
    group = file.createGroup(name)
    everything: dict[str, tuple[tuple[str, ...], NDArray[Any]]] = {
        key: ((key,), values) for key, values in coordinates.items()
    } | variables
    for key, (axes, values) in everything.items():
        for axis, size in zip(axes, values.shape, strict=True):
            if axis not in group.dimensions:
                group.createDimension(axis, size)
        kind = str if values.dtype == object else values.dtype
        group.createVariable(key, kind, axes)[:] = values
    return group


def read_networks(path: Path, seed: int) -> SavedNetworks:
    import netCDF4

    try:
        with netCDF4.Dataset(path.absolute()) as file:
            file.set_auto_mask(False)
            if "networks" not in file.groups:
                raise InputError(
                    f"{path} holds no networks to predict from: runs of --protocol paper do not "
                    "keep theirs."
                )
            group = file["networks"]
            traits = tuple(group["trait"][:])
            networks, shapes, steps = (
                group[name][:] for name in ("network", "stage_shape", "mean_step")
            )
            ensemble = Ensemble(group.encoding, len(traits), networks, shapes, steps, seed)
            return SavedNetworks(traits, bool(group.losses), ensemble)
    except (OSError, RuntimeError, IndexError, AttributeError):
        raise InputError(f"{path} is no longer as kranz wrote it.") from None
