"""What can be seen? Ray queries and pictures of polygon models, as NumPy arrays."""

from . import trimesh
from ._builder import Builder
from ._camera import Camera
from ._image import Image
from ._library import Error, isa, version
from ._rays import HitList, Hits
from ._scene import Scene, load
from ._shading import Light, Material

__version__ = version()
__all__ = [
    "Builder",
    "Camera",
    "Error",
    "HitList",
    "Hits",
    "Image",
    "Light",
    "Material",
    "Scene",
    "isa",
    "load",
    "trimesh",
]

# Pickles then name polyvis.Scene, which lasts, and not a private module.
for _class in (Builder, Camera, Error, HitList, Hits, Image, Light, Material, Scene):
    _class.__module__ = __name__
