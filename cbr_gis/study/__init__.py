"""Compare, tune and explain soil models on the user's own data.

The analyses are those of Verma et al. (2023) and of Díaz and Spagnoli (2024). `conduct.py` shows the whole path.
"""

from cbr_gis.study.run import Study, run_study

__all__ = ["Study", "run_study"]
