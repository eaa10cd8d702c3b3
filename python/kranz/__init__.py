"""Order inference and residue screens for traits that evolved many times."""
