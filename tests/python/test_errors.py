import contextlib
import inspect

import numpy as np
import polyvis as pv
import pytest

TRIANGLE = np.eye(3)
RAY = (0.5, 0.5, 3), (0, 0, -1)

MISTAKES = [
    ("vertices", lambda _: pv.Scene(np.zeros((3, 2)), [[0, 1, 2]])),
    (r"vertices\[1\]", lambda _: pv.Scene([[0, 0, 0], [np.nan, 0, 0], [0, 1, 0]], [[0, 1, 2]])),
    (r"faces\[1\] uses vertex 3", lambda _: pv.Scene(TRIANGLE, [[[0, 1, 2], [0, 1, 2]], [0, 1, 3]])),
    (r"faces\[0, 2\] is 4294967298", lambda _: pv.Scene(TRIANGLE, np.array([[0, 1, 2**32 + 2]]))),
    ("faces", lambda _: pv.Scene(TRIANGLE, [[0, 1, -1]])),
    ("faces", lambda _: pv.Scene(TRIANGLE, [[0, 1, 1.5]])),
    ("faces", lambda _: pv.Scene(TRIANGLE, [0, 1, 2])),
    ("face_colors", lambda _: pv.Scene(TRIANGLE, [[0, 1, 2]], face_colors=[[0.5, 2, 0]])),
    ("material.ior", lambda _: pv.Scene(TRIANGLE, [[0, 1, 2]], material=pv.Material(ior=-1))),
    ("not closed", lambda _: pv.Scene(TRIANGLE, [[0, 1, 2]]).contains((0, 0, 0))),
    ("origins", lambda scene: scene.intersect((0, 0), RAY[1])),
    ("directions", lambda scene: scene.intersect(RAY[0], np.ones(3, complex))),
    ("tmax", lambda scene: scene.intersect(np.ones((4, 3)), RAY[1], tmax=[1, 2])),
    ("ignore is 6", lambda scene: scene.intersect(*RAY, ignore=6)),
    ("threads", lambda scene: scene.intersect(*RAY, threads=2**32)),
    ("samples", lambda scene: scene.render(samples=3)),
    ("region", lambda scene: scene.render(region=(0, 0, 10**9, 10**9))),
    ("outputs", lambda scene: scene.render(outputs=["colour"])),
    ("fov", lambda _: pv.Camera(*RAY, fov=0)),
    ("absent.obj", lambda _: pv.load("absent.obj")),
    ("path", lambda _: pv.load("model.obj\0.txt")),
]


@pytest.mark.parametrize(("name", "mistake"), MISTAKES)
def test_errors_name_the_argument(scene, name, mistake):
    with pytest.raises(pv.Error, match=name):
        mistake(scene)


ODD = [
    None,
    "x",
    b"x",
    -1,
    0,
    2**70,
    np.nan,
    1j,
    [],
    [[]],
    [None] * 3,
    [[1], [2, 3]],
    {1: 2},
    object(),
    np.ones((2, 3)),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_argument_gives_an_answer_or_an_error(scene, cube):
    camera = pv.Camera(*RAY, size=(4, 4))
    query = ["threads", "accel", "progress"]
    calls = [
        (pv.Scene, cube, []),
        (pv.Camera, RAY, []),
        (pv.Camera.fit, [scene], []),
        (pv.Camera.from_opencv, [np.eye(3), np.eye(4), (4, 4)], []),
        (pv.Scene.from_mesh, [None], []),
        (pv.Scene.from_bytes, [scene.to_bytes()], []),
        (camera.rays, [], []),
        (scene.intersect, RAY, query),
        (scene.occluded, RAY, query),
        (scene.intersect_all, RAY, query),
        (scene.contains, RAY[:1], query),
        (scene.intersect_camera, [camera], query),
        (scene.render, [camera], [*query, "method", "samples", "max_depth", "cutoff", "background", "region"]),
    ]
    for function, sound, options in calls:
        parameters = inspect.signature(function).parameters
        names = [name for name, each in parameters.items() if each.kind != each.VAR_KEYWORD]
        for name in names + options:
            refused = len(ODD)
            for value in ODD:
                with contextlib.suppress(pv.Error):
                    function(**{**dict(zip(names, sound)), name: value})
                    refused -= 1
            assert refused > len(ODD) / 2, (function, name)
