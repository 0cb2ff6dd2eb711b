"""Cameras."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _header as c
from ._arguments import Array, address, choice, positive, real_type, result_type, shaped, vector, whole
from ._library import Error, Handle, as_dict, call, lib
from ._waiting import wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ._scene import Scene

Size = tuple[int, int]

_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}
_BRIEF_PIXELS = 4_000_000
_MOST_FRAMES = 100_000


def _size(size: Size) -> Size:
    shaped(size, "size", (2,))
    return whole(size[0], "size's width"), whole(size[1], "size's height")


def _view(
    *,
    eye: ArrayLike | None = None,
    target: ArrayLike | None = None,
    up: ArrayLike | None = None,
    size: Size | None = None,
    view: ArrayLike | None = None,
    fov: float | None = None,
    ortho: bool | float = False,
) -> c.pv_view:
    wanted = c.pv_view(has_eye=eye is not None, has_target=target is not None, projection=ortho is not False)
    if eye is not None:
        wanted.eye = vector(eye, "eye")
    if target is not None:
        wanted.target = vector(target, "target")
    if up is not None:
        wanted.up = vector(_AXES.get(up, up) if isinstance(up, str) else up, "up")
        if not any(wanted.up):
            raise Error("up is zero, but must be a direction")
    if size is not None:
        wanted.width, wanted.height = _size(size)
    if isinstance(view, str):
        call(lib.pv_view_set_named, wanted, view.encode("unicode_escape"))
    elif view is not None:
        wanted.has_angles = True
        wanted.azimuth, wanted.elevation = shaped(view, "view", (2,)).tolist()
    if fov is not None:
        wanted.fov = positive(fov, "fov")
    if not isinstance(ortho, bool):
        wanted.ortho_height = positive(ortho, "the orthographic height")
    return wanted


def _aim(scene: Handle | None, wanted: c.pv_view) -> c.pv_camera:
    camera = c.pv_camera()
    call(lib.pv_camera_from_view, camera, scene, wanted)
    return camera


def handle_of(scene: Scene) -> Handle:
    from ._scene import Scene

    if not isinstance(scene, Scene):
        raise Error(f"scene must be a polyvis.Scene, not a {type(scene).__name__}")
    return scene._handle


class Camera:
    """An immutable camera. Sizes are (width, height), and `fov` is in degrees from the top edge to the bottom edge."""

    def __init__(
        self, eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0), fov: float = 40, size: Size | None = None
    ) -> None:
        self._struct = _aim(None, _view(eye=eye, target=target, up=up, fov=fov, size=size))

    @classmethod
    def _adopt(cls, struct: c.pv_camera) -> Camera:
        camera = cls.__new__(cls)
        camera._struct = struct
        return camera

    @classmethod
    def orthographic(
        cls, eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0), *, height: float, size: Size | None = None
    ) -> Camera:
        """Parallel rays, `height` scene units from the top edge to the bottom edge."""
        wanted = _view(eye=eye, target=target, up=up, size=size, ortho=positive(height, "height"))
        return cls._adopt(_aim(None, wanted))

    @classmethod
    def fit(
        cls,
        scene: Scene,
        view: ArrayLike | None = None,
        *,
        size: Size | None = None,
        eye: ArrayLike | None = None,
        target: ArrayLike | None = None,
        up: ArrayLike | None = None,
        fov: float | None = None,
        ortho: bool | float = False,
    ) -> Camera:
        """Takes what you leave out from the file's own camera, or else frames the model.

        `view` is iso, front, back, left, right, top, bottom or (azimuth, elevation). `ortho` is True or a height.
        """
        wanted = _view(eye=eye, target=target, up=up, size=size, view=view, fov=fov, ortho=ortho)
        return cls._adopt(_aim(handle_of(scene), wanted))

    @classmethod
    def turntable(cls, scene: Scene, count: int, view: ArrayLike | None = None, **framing: Any) -> list[Camera]:  # noqa: ANN401
        """`count` cameras in equal steps round the up axis, all far enough back. Takes the keywords of `fit`."""
        handle, wanted = handle_of(scene), _view(view=view, **framing)
        if whole(count, "count") > _MOST_FRAMES:
            raise Error(f"count is {count}, but a turntable has at most {_MOST_FRAMES} frames")
        structs = (c.pv_camera * count)()
        wait_for(lambda: call(lib.pv_turntable, structs, len(structs), handle, wanted))
        return [cls._adopt(struct) for struct in structs]

    @classmethod
    def from_opencv(cls, K: ArrayLike, world_to_camera: ArrayLike, size: Size) -> Camera:
        """From OpenCV's intrinsics and its [R | t], 3x4 or 4x4."""
        intrinsics = np.array(shaped(K, "K", (3, 3)), np.float64, order="C")
        pose = np.array(shaped(world_to_camera, "world_to_camera", (3, 4), (4, 4)), np.float64, order="C")
        if not np.allclose(pose[3:], (0, 0, 0, 1), atol=1e-6):
            raise Error("the last row of world_to_camera must be 0, 0, 0, 1; is it transposed?")
        camera = c.pv_camera()
        call(lib.pv_camera_from_opencv, camera, address(intrinsics), address(pose), *_size(size))
        return cls._adopt(camera)

    @property
    def size(self) -> Size:
        return self._struct.width, self._struct.height

    @property
    def projection(self) -> str:
        return c.ENUMS["PV_"][int(self._struct.projection)]

    @property
    def eye(self) -> Array:
        return np.array(self._struct.eye)

    @property
    def K(self) -> Array:
        """OpenCV's intrinsics. An orthographic camera's fx and fy are pixels a scene unit."""
        lens = self._struct
        return np.array([[lens.fx, lens.skew, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])

    @property
    def camera_to_world(self) -> Array:
        """4x4, with the columns right, down, forward and eye."""
        pose = np.eye(4)
        pose[:3] = np.transpose([self._struct.right, self._struct.down, self._struct.forward, self._struct.eye])
        return pose

    def rays(self, dtype: DTypeLike = np.float64) -> tuple[Array, Array]:
        """The origin and unit direction through each pixel's centre, each (height, width, 3)."""
        kind = result_type(dtype)
        width, height = self.size
        origins, directions = (np.empty((height, width, 3), kind) for _ in range(2))
        wait_for(
            lambda: call(lib.pv_camera_rays, self._struct, real_type(kind), address(origins), address(directions)),
            brief=width * height < _BRIEF_PIXELS,
        )
        return origins, directions

    def __getstate__(self) -> dict[str, Any]:
        return {**as_dict(self._struct), "projection": self.projection}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in state.items()}
        self._struct = c.pv_camera(**{**fields, "projection": choice(state["projection"], "PV_", "projection")})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash((self.size, *self._struct.eye))

    def __repr__(self) -> str:
        return f"<polyvis.Camera: {self.projection}, {self.size[0]}x{self.size[1]}, at {tuple(self._struct.eye)}>"


def camera_struct(camera: Camera) -> c.pv_camera:
    if not isinstance(camera, Camera):
        raise Error(f"camera must be a polyvis.Camera, not a {type(camera).__name__}")
    return camera._struct
