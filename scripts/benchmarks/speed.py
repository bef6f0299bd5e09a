"""Prints the speed tables: ``python -m scripts.benchmarks.speed [SECTION...]``."""

import compileall
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

import eigenfaces
from scripts.benchmarks import speed_commands, speed_core, speed_photos, speed_web
from scripts.benchmarks.tables import run_sections

PACKAGES = (
    "numpy",
    "scipy",
    "pillow",
    "opencv-contrib-python-headless",
    "scikit-learn",
    "faiss-cpu",
    "dlib-bin",
)
SECTIONS = (
    speed_core.report_pca,
    speed_core.report_identify,
    speed_core.report_query_cost,
    speed_commands.report_start_up,
    speed_commands.report_contention,
    speed_photos.report_photos,
    speed_photos.report_large_photos,
    speed_photos.report_video,
    speed_commands.report_relative_costs,
    speed_photos.report_clustering,
    speed_web.report_web,
    speed_core.report_search,
    speed_core.report_large_pca,
    speed_commands.report_scale,
    speed_commands.report_wide,
    speed_commands.report_commands,
    speed_photos.report_scenes,
)

if __name__ == "__main__":
    compileall.compile_dir(Path(eigenfaces.__file__).parent, quiet=1)  # As an installer would.
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES))
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            package, kernel = Path(pool["filepath"]).parent.name, pool.get("architecture")
            print(f"{package}: {pool['internal_api']} {pool['version']}, {kernel} kernel")
    run_sections(SECTIONS)
