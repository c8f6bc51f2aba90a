"""The names of the metrics, apart from their code so that settings can be checked without torch."""

HIGHER_IS_BETTER = ("delta1", "delta2", "delta3", "r2", "coverage")
LOWER_IS_BETTER = (
    *("shape_mm", "plane_shape_mm", "distance_pct", "normal_deg"),
    *("abs_rel", "sq_rel", "rmse", "rmse_log", "nrmse"),
)
SCORES = (*LOWER_IS_BETTER, *HIGHER_IS_BETTER)


def regions(crop: float | None) -> tuple[str, ...]:
    return ("face", "full") if crop is None else ("face", "full", "crop")
