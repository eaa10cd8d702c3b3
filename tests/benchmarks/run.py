"""Runs every benchmark, or those named, and prints their tables as one Markdown page."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import kranz
from kranz.runtime import available_threads


def main(names):
    scripts = {
        path.stem.removeprefix("bench_"): path
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    }
    if unknown := [name for name in names if name not in scripts]:
        sys.exit(f"There is no benchmark {unknown[0]!r}. Choose from {', '.join(scripts)}.")
    print(
        f"# kranz {kranz.__version__} on {available_threads()} cores, {platform.machine()}, "
        f"Python {platform.python_version()}"
    )
    if not os.environ.get("KRANZ_TEST_DATA"):
        print("\nKRANZ_TEST_DATA is not set, so the published data are left out.")
    failed = []
    for name in names or scripts:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, scripts[name]]).returncode:
            failed.append(name)
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
