"""What can be seen? Ray queries, pictures and drawings of polygon models, and points in polygons, as NumPy arrays."""

from . import trimesh
from ._bsp import Bsp, Fragments
from ._builder import Builder
from ._camera import Camera
from ._drawing import Drawing
from ._image import Image
from ._library import Error, isa, version
from ._polygons import Polygon, Regions
from ._rays import HitList, Hits
from ._scene import Scene, load
from ._shading import Light, Material, Texture
from ._spans import Spans

__version__ = version()
__all__ = [
    "Bsp",
    "Builder",
    "Camera",
    "Drawing",
    "Error",
    "Fragments",
    "HitList",
    "Hits",
    "Image",
    "Light",
    "Material",
    "Polygon",
    "Regions",
    "Scene",
    "Spans",
    "Texture",
    "isa",
    "load",
    "trimesh",
]

# Pickles then name polyvis.Scene, which lasts, and not a private module.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
