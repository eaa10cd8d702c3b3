"""Protein structures in PDB or mmCIF format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kranz.errors import InputError
from kranz.readers.text import read_text

MAX_ATOMS = 1_000_000
LONGEST_PEPTIDE_STEP = 4.3
"""Between the alpha carbons of neighbours, in ångströms."""


class Residue(NamedTuple):
    chain: str
    """Letters and digits, and unique: a repeated chain A becomes A2."""
    number: int
    insertion: str
    name: str
    letter: str
    """That of the amino acid, or of the one it was modified from; empty for a ligand."""
    centre: tuple[float, float, float]
    """Of the alpha carbon, or else the first atom."""


@dataclass(frozen=True)
class Structure:
    """A biological assembly, without water and hydrogen."""

    name: str
    residues: tuple[Residue, ...]
    coordinates: NDArray[np.float64]
    radii: NDArray[np.float64]
    owners: NDArray[np.int64]
    """Each atom's residue."""
    mmcif: str
    """The same atoms and chain names, for a viewer."""
    assembled: bool
    """Whether the file's symmetry operators were applied."""


def read_structure(path: Path) -> Structure:
    import gemmi

    text = read_text(path)
    is_cif = re.search(r"(?m)^\s*_atom_site\.", text)
    form = gemmi.CoorFormat.Mmcif if is_cif else gemmi.CoorFormat.Pdb
    try:
        entry = gemmi.read_structure_string(text, merge_chain_parts=False, format=form)
        entry.remove_alternative_conformations()
        entry.remove_hydrogens()
        entry.remove_waters()
        if len(entry) == 0 or not (atoms := entry[0].count_atom_sites()):
            raise ValueError("it has no atoms")
        if atoms > MAX_ATOMS:
            raise ValueError(f"it has {atoms:,} atoms; the limit is {MAX_ATOMS:,}")
        models, assembled = _assembly(entry)
        return _collect(Path(path).name, models, assembled)
    except (ValueError, RuntimeError, IndexError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is not a usable PDB or mmCIF structure: {cause}.") from None


def _assembly(entry: Any) -> tuple[list[Any], bool]:
    """The models that make up the molecule: exposure and contacts depend on all its subunits."""
    import gemmi

    first = entry[0]
    if entry.assemblies:
        assembly = entry.assemblies[0]
        copies = max((len(generator.operators) for generator in assembly.generators), default=0)
        if 0 < copies * first.count_atom_sites() <= MAX_ATOMS and copies > 1:
            return [
                gemmi.make_assembly(assembly, first, gemmi.HowToNameCopiedChain.AddNumber)
            ], True
    # The PDB's assembly files hold each copy as a model; an ensemble's models lie on one another.
    centre = first.calculate_center_of_mass()
    apart = [model for model in entry if model.calculate_center_of_mass().dist(centre) > 10]
    together = len(apart) == len(entry) - 1 and len(entry) * first.count_atom_sites() <= MAX_ATOMS
    return [first, *apart] if together else [first], False


def _letter(residues: list[Any], index: int) -> str:
    """A modified amino acid counts as its parent, and a free one as a ligand."""
    import gemmi

    residue = residues[index]
    if not (alpha := _alpha_carbon(residue)):
        return ""
    neighbours = map(_alpha_carbon, residues[max(index - 1, 0) : index] + residues[index + 1 :][:1])
    if residue.het_flag == "H" and not any(
        other and other.pos.dist(alpha.pos) < LONGEST_PEPTIDE_STEP for other in neighbours
    ):
        return ""
    known = gemmi.find_tabulated_residue(residue.name)
    return (known.one_letter_code.strip().upper() if known else "") or "X"


def _alpha_carbon(residue: Any) -> Any:
    atom = residue.find_atom("CA", "*")
    return atom if atom and residue.name != "CA" else None


def _chains(models: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each stretch of one chain and segment. Files repeat chain IDs, and tell them apart so."""
    for model in models:
        for chain in model:
            for _, residues in groupby(chain, key=lambda residue: residue.segment):
                yield re.sub("[^A-Za-z0-9]", "", chain.name) or "A", list(residues)


def _collect(name: str, models: list[Any], assembled: bool) -> Structure:
    import gemmi

    residues: list[Residue] = []
    atoms, owners = [], []
    clean = gemmi.Model(1)
    stretches = list(_chains(models))
    given, used = {label for label, _ in stretches}, set[str]()
    for label, members in stretches:
        letters = [_letter(members, index) for index in range(len(members))]
        if any(letters):
            if label in used:
                label = next(new for n in count(2) if (new := f"{label}{n}") not in given | used)
            used.add(label)
        chain = clean.add_chain(gemmi.Chain(label))
        for residue, letter in zip(members, letters, strict=True):
            if len(residue) == 0:
                continue
            x, y, z = (_alpha_carbon(residue) or residue[0]).pos.tolist()
            number, insertion = residue.seqid.num or 0, re.sub(r"\W", "", residue.seqid.icode)
            owners += [len(residues)] * len(residue)
            atoms += [(*atom.pos.tolist(), atom.element.vdw_r) for atom in residue]
            residues.append(Residue(label, number, insertion, residue.name, letter, (x, y, z)))
            chain.add_residue(residue)
    if not used:
        raise ValueError("it has no protein chain")
    table = np.array(atoms)
    if not np.isfinite(table).all():
        raise ValueError("some of its coordinates are not numbers")
    cif = _as_mmcif(clean)
    return Structure(
        name, tuple(residues), table[:, :3], table[:, 3], np.array(owners), cif, assembled
    )


def _as_mmcif(model: Any) -> str:
    import gemmi

    for number, chain in enumerate(model):
        for residue in chain:
            residue.subchain, residue.entity_id, residue.label_seq = f"S{number}", "", None
    entry = gemmi.Structure()
    entry.name = "structure"
    entry.add_model(model)
    return entry.make_mmcif_document(
        gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True, block_name=True)
    ).as_string()
