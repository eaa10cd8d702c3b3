"""The genes and residues that go with a trait."""
