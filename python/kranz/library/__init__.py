"""The front for scripts and notebooks. Its names are exported by `kranz` itself."""

FUNCTIONS = {
    "infer_order": "landscape",
    "screen_genes": "screen",
    "score_traits": "score",
    "prepare_sequences": "prepare",
    "predict_traits": "predict",
    "classify_sequences": "classify",
    "order_substitutions": "substitutions",
    "simulate": "simulate",
}
"""Each command's function. The commands' own names belong to subpackages."""
