"""Published weights as a model to score or run as they are."""

from dataclasses import replace

from portrait_depth.model import DepthModel, ModelSpec, build_model


def load_published(source: str) -> DepthModel:
    """From a Hugging Face name or a folder in that format; on the CPU, in evaluation mode."""
    model = build_model(ModelSpec("published", {"source": source}, (0, 0), None), pretrained=True)
    size = model.spec.options["description"]["size"]
    model.spec = replace(model.spec, image_size=(size, size))
    return model.eval()
