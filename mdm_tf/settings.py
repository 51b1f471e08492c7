"""The settings that define an MDM network. They are stored with its weights."""

import dataclasses

from mnemoface_core.flags import require, setting
from mnemoface_core.resampling import View


@dataclasses.dataclass(frozen=True)
class MdmSettings:
    points: int = setting(68, "Landmarks on a face. 0 is as many as the first data set has.")
    mirror: str = setting(
        "", "The points that swap in a mirror, as in '0:5,1:4'; or 'none'. The 68 need no map."
    )
    crop_size: int = setting(96, "The side of the crop that the network sees, in px.")
    face_size: float = setting(72.0, "The size of the face in that crop, in px.")
    coarse_step: bool = setting(True, "First find the face's centre, size and roll in the box.")
    steps: int = setting(4, "Steps of the descent.")
    hidden_units: int = setting(256, "The size of the hidden state.")
    patches_from: str = setting(
        "maps", "Cut patches from shared feature maps, or from the picture.", ["maps", "picture"]
    )
    patch_size: int = setting(4, "Samples on a patch's side.")
    skip_from: str = setting(
        "first",
        "For patches of the picture: the convolution whose centre joins the pooled output.",
        ["first", "second"],
    )
    map_width: int = setting(48, "For patches of maps: channels at stride 8.")
    point_features: int = setting(16, "For patches of maps: features that a patch is reduced to.")

    def __post_init__(self) -> None:
        for name in ("steps", "hidden_units", "patch_size", "map_width", "face_size"):
            require(getattr(self, name) >= 1, self, name, "1 or more")
        require(self.points == 0 or self.points >= 2, self, "points", "2 or more")
        if self.patches_from == "maps":
            require(self.crop_size % 16 == 0, self, "crop_size", "a multiple of 16")
        else:
            require(self.patch_size >= 10, self, "patch_size", "10 or more in the picture")

    @property
    def view(self) -> View:
        return View(self.crop_size, self.face_size)
