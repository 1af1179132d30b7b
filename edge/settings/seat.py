"""Where in the picture the driver sits."""

from typing import Annotated

from msgspec import Meta

from edge.settings.section import Section

Share = Annotated[float, Meta(ge=0, le=1)]


class SeatSettings(Section, frozen=True):
    region: tuple[Share, Share, Share, Share] = (0.0, 0.0, 1.0, 1.0)
    """Left, top, right and bottom, as shares of the frame. The driver's eyes lie inside."""

    def __post_init__(self) -> None:
        left, top, right, bottom = self.region
        if left >= right or top >= bottom:
            raise ValueError("region must be [left, top, right, bottom], and not empty")
