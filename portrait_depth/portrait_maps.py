"""What the portrait network says about one view."""

from typing import Generic, NamedTuple, TypeVar

Array = TypeVar("Array")

#: The network takes heights and widths that are multiples of this.
INPUT_STRIDE = 32
COARSE_STRIDE = 8
#: No part of a person is put nearer than this share of their face's distance.
NEAREST_SHARE = 0.2


class PortraitMaps(NamedTuple, Generic[Array]):
    """A person's depth is focal * exp(log_scale) + relief. Both mean something only on people.

    At every pixel, (..., H, W):
    relief: metres behind the mean depth of that person's face.
    person, face: logits.

    At every COARSE_STRIDE pixels:
    centre: logit of being the middle of a face.
    log_scale: of the metres that one pixel spans at the depth of that person's face.
    """

    relief: Array
    person: Array
    face: Array
    centre: Array
    log_scale: Array
