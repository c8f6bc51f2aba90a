"""DPT's recipe (Ranftl, Bochkovskiy and Koltun 2021)."""

from lightning_modules.midas import MiDaSModule


class DPTModule(MiDaSModule):
    """The paper trains as MiDaS does."""
