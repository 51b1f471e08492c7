"""The settings that define a 3DDFA network. They are stored with its weights."""

import dataclasses

from mnemoface_core.flags import require, setting
from mnemoface_core.resampling import View


@dataclasses.dataclass(frozen=True)
class DdfaSettings:
    identities: int = setting(50, "Components of identity that are fitted.")
    crop_size: int = setting(96, "The side of the crop that the network sees, in px.")
    face_size: float = setting(72.0, "The size of the face in that crop, in px.")
    coarse_step: bool = setting(True, "First find the face's centre, size and roll in the box.")
    stages: int = setting(3, "Stages of the cascade. Each has weights of its own.")
    streams: str = setting("paf", "What a stage looks at.", ["paf", "pncc", "both"])
    paf_from: str = setting(
        "maps",
        "Cut the PAF from shared feature maps at the landmarks, or from the picture at 64 x 64 "
        "anchors.",
        ["maps", "picture"],
    )
    patch_size: int = setting(4, "Samples on the side of an anchor's patch.")
    map_width: int = setting(48, "For a PAF of maps: channels at stride 8.")
    hidden_units: int = setting(256, "The size of the layer that joins the streams.")
    sees_parameters: bool = setting(True, "That layer also gets the current parameters.")

    def __post_init__(self) -> None:
        for name in (
            "identities",
            "face_size",
            "stages",
            "patch_size",
            "map_width",
            "hidden_units",
        ):
            require(getattr(self, name) >= 1, self, name, "1 or more")
        require(self.crop_size >= 32, self, "crop_size", "32 or more")
        require(
            not self.uses_maps or self.crop_size % 16 == 0, self, "crop_size", "a multiple of 16"
        )

    @property
    def uses_maps(self) -> bool:
        return self.streams != "pncc" and self.paf_from == "maps"

    @property
    def view(self) -> View:
        return View(self.crop_size, self.face_size)
