"""Pictures: the scan line beside llvmpipe, the ray tracer beside POV-Ray, and the other ways to make and keep one."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import inputs
import numpy as np
import polyvis as pv
import povray
from inputs import Model, city, glass, knot, mirror, named, saws, sized, soup
from mesa import Stage
from polyvis._header import pv_image
from polyvis._image import _RECEIVE, render_options
from polyvis._library import call, lib
from timing import Case, Job

Size = tuple[int, int]
HD = (1920, 1080)
SIZES = ((512, 512), HD, (4096, 4096))
COLOR_AND_DEPTH = 0b11
SPD = ("balls", "gears", "mount", "rings", "teapot_s12", "tetra", "tree")

# Each set of kernels, and what holds llvmpipe to the same instructions. It uses none beyond AVX2.
KERNELS = {"avx2": {}, "portable": {"GALLIUM_OVERRIDE_CPU_CAPS": "sse2", "LP_NATIVE_VECTOR_WIDTH": "128"}}


def camera_for(scene: pv.Scene, size: Size, inside: bool) -> pv.Camera:
    if not inside:
        return pv.Camera.fit(scene, size=size)
    low, high = np.array(scene.info()["bounds"])
    eye = low + 0.45 * (high - low)
    return pv.Camera.fit(scene, size=size, eye=eye, target=eye + np.array([1, -0.1, 0.3]), fov=70)


def race_frames(scene: pv.Scene, camera: pv.Camera, samples: int, stage: Stage) -> Job:
    """Lit colour and depth with no culling, into images that are kept between frames, as llvmpipe's are."""
    color, depth = np.ones((*camera.size[::-1], 4), np.uint8), np.ones(camera.size[::-1], np.float32)
    image = pv_image(*camera.size, color.ctypes.data, depth.ctypes.data)

    def draw(threads: int) -> np.ndarray:
        options = render_options({"method": "scanline", "samples": samples, "threads": threads})
        options.outputs = COLOR_AND_DEPTH
        call(lib.pv_render, scene._handle, camera._struct, options, _RECEIVE, image, None)
        return color

    return Job(
        draw,
        peers={"llvmpipe": partial(stage.llvmpipe, samples)},
        agree=lambda *_: abs(stage.coverage() - np.isfinite(depth).mean()) < 0.01,
        in_python=False,
        least_turns=2,
        threaded=color.size > 1 << 19,  # a smaller picture gets one thread by default
    )


def race_scanline(model: Model, size: Size, samples: int, inside: bool = False) -> Job:
    scene = pv.load(model())
    camera = camera_for(scene, size, inside)
    return race_frames(scene, camera, samples, Stage(scene, camera))


def race_shading(kind: str, samples: int) -> Job:
    """What is worked out at every pixel, from close by. llvmpipe lights vertices, unless it says otherwise."""
    vertices, faces = inputs.knot_arrays(10_000)
    texture = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), np.uint8)
    extras = {
        "texture": {"texture": texture, "vertex_uvs": vertices[:, :2]},
        "smooth": {"vertex_normals": vertices},
        "point light": {"lights": pv.Light((1, 2, 3))},
    }[kind]
    scene = pv.Scene(vertices, faces, **extras)
    camera = pv.Camera((0.4, 0.2, 1.5), (0, 0, 0), size=HD)
    stage = Stage(scene, camera)
    job = race_frames(scene, camera, samples, stage)
    if kind == "texture":
        stage.texture(texture)
    elif kind == "smooth":
        job.peers["llvmpipe by pixel"] = partial(stage.llvmpipe, samples, by_pixel=True)
    return job


def to_png(model: Model, size: Size, **options: object) -> Job:
    """From the model's file to the picture's."""
    path = model()

    def work(threads: int) -> None:
        scene = pv.load(path, threads=threads)
        scene.render_to_files(pv.Camera.fit(scene, size=size), color="output.png", threads=threads, **options)

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return Job(work, ["render", path, "-o", "output.png", f"--size={size[0]}x{size[1]}", *flags], racer="command")


def race_tracer(model: Model, side: int, depth: int = 5) -> Job:
    job = to_png(model, (side, side), method="ray", samples=1, max_depth=depth)
    job.peers, job.threaded = {"POV-Ray": povray.Rival(model(), side, depth).render}, True
    return job


def in_memory(model: Model, size: Size, make: Callable[..., object], **options: object) -> Job:
    scene = pv.load(model())
    scene.prepare()
    camera = pv.Camera.fit(scene, size=size)
    return Job(lambda threads: make(scene, camera, threads=threads, **options))


def scanline_cases(feature: str, models: list, sizes: tuple[Size, ...], inside: bool = False) -> Iterator[Case]:
    for (name, count, model), size, samples in itertools.product(models, sizes, (1, 4)):
        job = partial(race_scanline, model, size, samples, inside)
        yield Case(feature, f"{size[0]}x{size[1]}x{samples}, {name}", count, job)


def cases() -> Iterator[Case]:
    usual = sized(knot, [100_000])
    rooms = named(inputs.real("meshes/conference.*", "meshes/sibenik.*", "meshes/sponza.*"))
    odd = [*sized(knot), *sized(soup), *sized(city, (100, 20_000, 200_000)), *sized(saws, (10, 2000, 20_000))]
    yield from scanline_cases("scan line", named(inputs.real_meshes()) or usual, SIZES)
    yield from scanline_cases("scan line inside", rooms or usual, SIZES[1:], inside=True)
    yield from scanline_cases("scan line odd", [*odd, *named(inputs.real("city/delft.*", "city/vienna.*"))], (HD,))
    yield from scanline_cases("scan line odd", sized(knot, (100, 100_000)), ((64, 64),))
    for kind, samples in itertools.product(("texture", "smooth", "point light"), (1, 4)):
        yield Case("scan line odd", f"1920x1080x{samples}, {kind}", 0, partial(race_shading, kind, samples))

    for name, _, model in named(inputs.real(*(f"spd/{name}.nff" for name in SPD))):
        yield Case("tracer", name, 0, partial(race_tracer, model, 1024))
    for name, size, model in sized(mirror, (100, 10_000, 100_000)):
        yield Case("tracer odd", name, size, partial(race_tracer, model, 512))
    for name, size, model in sized(glass, (8, 1000)):
        yield Case("tracer odd", f"depth 12, {name}", size, partial(race_tracer, model, 256, 12))

    for isa, peer_environment in KERNELS.items():
        environment = (("POLYVIS_ISA", isa), *peer_environment.items())
        for case in [
            *scanline_cases(f"{isa} scan line", usual, (HD,)),
            *scanline_cases(f"{isa} scan line inside", rooms[:1], (HD,), inside=True),
            Case(f"{isa} tracer", "mirror", 10_000, partial(race_tracer, partial(mirror, 10_000), 512)),
        ]:
            yield case._replace(environment=environment)

    ways = {method: partial(pv.Scene.render, method=method) for method in ("scanline", "ray", "bsp")}
    for way, make in (ways | {"spans": pv.Scene.spans, "visible_faces": pv.Scene.visible_faces}).items():
        for name, size, model in sized(knot, (100, 20_000, 200_000)):
            yield Case("pictures", f"{way}, {name}", size, partial(in_memory, model, (1024, 768), make))
    for name, size, model in [*sized(city, (20_000, 200_000)), *sized(saws, (2000, 20_000)), *sized(soup)[1:]]:
        yield Case("pictures", f"ray, {name}", size, partial(in_memory, model, (512, 384), ways["ray"]))
    for pixels in (10_000, 4_000_000, 40_000_000):
        side = round(pixels**0.5)
        yield Case("pictures", "PNG, pixels", pixels, partial(to_png, partial(knot, 100_000), (side, side)))
