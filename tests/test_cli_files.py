"""glTF, CityJSON, textures, names and assimp's formats, in files that these tests write as the specifications allow."""

import base64
import gzip
import io
import json
import os
import resource
import shutil
import struct
import subprocess
import tarfile
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "tests/fixtures/samples"
POLYVIS = str(Path(os.environ.get("POLYVIS_COMMAND", ROOT / "build/polyvis")).resolve())
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]], "f4")
FLAT = "--eye 0.5,0.5,5 --target 0.5,0.5,0 --ortho 1 --samples 1"
QUADRANTS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], "u1")
QUADRANT_PICTURE = Image.fromarray(QUADRANTS.repeat(32, 0).repeat(32, 1))
SQUARE = (
    "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl m\nf 1/1 2/2 3/3 4/4\n"
)


class Gltf(dict):
    """A document with one mesh under one node."""

    def __init__(self, positions=CORNERS, mode=5):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}])
        self.update(accessors=[], bufferViews=[])
        self.data = b""
        self.primitive = {"attributes": {"POSITION": self.add(positions)}, "mode": mode}
        self["meshes"] = [{"primitives": [self.primitive]}]

    def view(self, data, **more):
        self["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more})
        self.data += data + b"\0" * (-len(data) % 4)
        return len(self["bufferViews"]) - 1

    def add(self, array, **more):
        """Elements lie apart, after an offset."""
        rows = array.reshape(len(array), -1)
        stride = (rows[0].nbytes + 7) // 4 * 4
        data = b"skip" + b"".join(row.tobytes().ljust(stride, b"\x7f") for row in rows)
        kind = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}[array.dtype.str[1:]]
        shape = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        accessor = {"bufferView": self.view(data, byteStride=stride), "byteOffset": 4, "count": len(rows)}
        self["accessors"].append({**accessor, "componentType": kind, "type": shape, **more})
        return len(self["accessors"]) - 1

    def text(self, uri=None):
        uri = uri or "data:application/gltf-buffer;base64," + base64.b64encode(self.data).decode()
        return json.dumps({**self, "buffers": [{"byteLength": len(self.data), "uri": uri}]})


def sample(name):
    return json.loads((SAMPLES / name).read_text())


class FileTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, name, content):
        if isinstance(content, dict):
            content = content.text() if isinstance(content, Gltf) else json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run_line(self, line, status=0, **how):
        done = subprocess.run([POLYVIS, *line.split()], cwd=self.folder, capture_output=True, check=False, **how)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def info(self, content, name="model.json", options=""):
        return json.loads(self.run_line(f"info {self.save(name, content)} --json {options}").stdout)

    def assert_model(self, content, faces, area, bounds=None, **where):
        info = self.info(content, **where)
        self.assertEqual(info["faces"], faces)
        self.assertAlmostEqual(info["area"], area, 5)
        if bounds:
            np.testing.assert_allclose(info["bounds"], bounds, rtol=0, atol=1e-6)
        return info

    def assert_refused(self, content, cause, name="model.json", options=""):
        self.assertIn(cause, self.run_line(f"info {self.save(name, content)} {options}", 1).stderr.decode())

    def picture(self, name, options=FLAT, size=64, **how):
        png = self.run_line(f"render {name} -o - --size {size}x{size} {options}", **how).stdout
        return np.asarray(Image.open(io.BytesIO(png)), int)

    def map_of(self, name, kind, options=FLAT):
        return np.load(io.BytesIO(self.run_line(f"render {name} --{kind} - --size 8x8 {options}").stdout))

    def assert_quadrants(self, name, expected=QUADRANTS):
        np.testing.assert_array_equal(self.picture(name)[16::32, 16::32] > 100, expected > 100)


class LargeStlTest(FileTest):
    """Files that pass through the reader's window many times."""

    triangles = np.random.default_rng(1).uniform(-9, 9, (5000, 3, 3)).astype("f4")

    def text(self):
        loops = ("".join("vertex {} {} {}\n".format(*corner) for corner in one) for one in self.triangles.tolist())
        facets = [f"facet normal 0 0 1\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops]
        return "".join(["solid a\n", *facets[:3000], "endsolid a\nsolid b\n", *facets[3000:], "endsolid b\n"])

    def test_every_triangle_arrives(self):
        a, b, c = self.triangles.astype(float).transpose(1, 0, 2)
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
        binary = struct.pack("<80sI", b"solid", 5000) + b"".join(
            bytes(12) + t.tobytes() + b"xy" for t in self.triangles
        )
        self.assert_model(binary, 5000, area, name="a.stl")
        text = self.text()
        commented = text.replace("endloop", "# endfacet\nendloop")
        for form in (
            text,
            text.replace("\n", "\r\n").upper(),
            text.replace("\n", " "),
            text.replace(".", ","),
            commented,
        ):
            self.assertEqual(self.assert_model(form, 5000, area, name="a.stl")["warnings"], [])

    def test_a_late_fault_has_its_line(self):
        lines = self.text().splitlines()
        lines[33999] = "vertex 1 2 x"
        self.assert_refused("\n".join(lines), 'a.stl:34000: expected a number, but found "x"', "a.stl")
        lines[33999] = "vertex 1 2 nan"
        self.assertIn("a.stl:34000: a vertex that is not finite", self.info("\n".join(lines), "a.stl")["warnings"][0])


class GltfTest(FileTest):
    def test_modes_and_index_types_face_the_same_way(self):
        for mode, indices in {4: [0, 1, 2, 2, 1, 3], 5: [0, 1, 2, 3], 6: [0, 1, 3, 2]}.items():
            for kind, scale in (("u1", 1), ("u2", -1), ("u4", 1)):
                model = Gltf(mode=mode)
                model.primitive["indices"] = model.add(np.array(indices, kind))
                model["nodes"][0].update(scale=[scale, 1, 1], translation=[(1 - scale) / 2, 0, 0])
                self.assertTrue((self.map_of(self.save("a.gltf", model), "normals") == [0, 0, 1]).all())

    def test_quantised_and_sparse_accessors(self):
        for kind in ("i1", "u1", "i2", "u2"):
            model = Gltf(np.where(CORNERS > 0, np.iinfo(kind).max, np.iinfo(kind).min).astype(kind))
            model["accessors"][0]["normalized"] = True
            self.assert_model(model, 2, 4 if kind[0] == "i" else 1)
        model = Gltf()
        model["accessors"][0]["sparse"] = {
            "count": 2,
            "indices": {"bufferView": model.view(struct.pack("<2H", 1, 2)), "componentType": 5123},
            "values": {"bufferView": model.view(struct.pack("<6f", 2, 0, 0, 0, 2, 0))},
        }
        self.assert_model(model, 2, 2, [[0, 0, 0], [2, 2, 0]])
        del model["accessors"][0]["bufferView"]
        self.assert_model(model, 2, 4)

    def test_nodes_instances_morphs_and_skins(self):
        model = Gltf()
        model["nodes"] = [
            {"children": [1, 2], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5447000.101, 0, 0, 1]},
            {"mesh": 0, "name": 'a "b"', "scale": [2, 3, 1], "rotation": [0, 0, 0.7071, 0.7071]},
            {"mesh": 0, "translation": [0, 0, 4]},
            {"mesh": 0, "name": "outside the scene"},
        ]
        model["meshes"][0]["name"] = "tile"
        info = self.assert_model(model, 4, 7, [[5446997.101, 0, 0], [5447001.101, 2, 4]])
        self.assertEqual((info["object_names"], info["group_names"]), (["", 'a "b"', "tile"], ["", "tile"]))
        model = Gltf()
        model["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
        model["meshes"][0]["weights"] = [0.5]
        model.primitive["targets"] = [{"POSITION": 0}]
        self.assert_model(model, 8, 9, [[0, 0, 0], [2.5, 2.5, 0]])
        model = Gltf()
        model["nodes"] = [{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"translation": [0, 0, 3]}]
        model["skins"] = [{"joints": [1], "inverseBindMatrices": model.add(np.diag([2, 1, 1, 1]).astype("f4")[None])}]
        weights = model.add(np.array([[1, 0, 0, 0]] * 4, "f4"))
        model.primitive["attributes"].update(JOINTS_0=model.add(np.zeros((4, 4), "u1")), WEIGHTS_0=weights)
        self.assert_model(model, 2, 2, [[0, 0, 3], [2, 1, 3]])

    def test_cameras(self):
        for kind, lens in (("perspective", {"yfov": 2 * np.arctan(0.2)}), ("orthographic", {"xmag": 1, "ymag": 1})):
            model = Gltf()
            model["cameras"] = [{"type": kind, kind: lens}]
            model["nodes"] = [{"mesh": 0, "children": [1]}, {"camera": 0, "translation": [0, 0, 5]}]
            expected = np.zeros((8, 8), bool)
            expected[:4, 4:] = True
            np.testing.assert_array_equal(self.map_of(self.save("a.gltf", model), "faces", "") >= 0, expected)

    def test_textures_and_vertex_colours(self):
        model = Gltf()
        QUADRANT_PICTURE.save(self.folder / "my map.png")
        model.primitive["material"] = 0
        model.primitive["attributes"]["TEXCOORD_1"] = model.add(np.array([[0, 1], [1, 1], [0, 0], [1, 0]], "f4"))
        use = {"index": 0, "texCoord": 1}
        model.update(images=[{"uri": "my%20map.png"}], textures=[{"source": 0}], samplers=[{"wrapS": 33648}])
        model["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": use}}]
        self.assert_quadrants(self.save("a.gltf", model))
        use["extensions"] = {"KHR_texture_transform": {"offset": [1, 0.5]}}
        model["textures"][0]["sampler"] = 0
        model.primitive["attributes"]["COLOR_0"] = model.add(np.array([[255, 0, 255]] * 4, "u1"), normalized=True)
        self.assert_quadrants(self.save("a.gltf", model), QUADRANTS[::-1, ::-1] * [1, 0, 1])

    def test_a_picture_that_was_never_saved_is_a_warning(self):
        model = Gltf()
        model.primitive["material"] = -1
        self.assertEqual(self.assert_model(model, 2, 1)["warnings"], [])
        model.primitive["material"] = 0
        model["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
        for image, source in (({"mimeType": "image/png"}, 0), ({"uri": ""}, 0), ({}, -1)):
            model.update(images=[image], textures=[{"source": source, "sampler": -1}])
            self.assertIn("texture", self.assert_model(model, 2, 1)["warnings"][0])

    def test_accessors_that_would_collapse_the_mesh_are_refused(self):
        model = Gltf()
        model.primitive["extensions"] = {"KHR_draco_mesh_compression": {}}
        self.assert_model(model, 2, 1)
        del model["accessors"][0]["bufferView"]
        self.assert_refused(model, "KHR_draco_mesh_compression")
        model = Gltf()
        model.primitive["indices"] = model.add(np.arange(4, dtype="u1"), normalized=True)
        self.assert_refused(model, "must not be normalized")

    def test_faults_are_named(self):
        def spoiled(**members):
            model = Gltf()
            model.update(members)
            return model

        self.assert_refused(spoiled(extensionsRequired=["KHR_draco_mesh_compression"]), "KHR_draco_mesh_compression")
        self.assert_refused(spoiled(asset={"version": "1.0"}), "glTF 1.0")
        self.assert_refused(spoiled(nodes=[{"mesh": 0, "children": [0]}]), "within itself")
        self.assert_refused(spoiled(nodes=[{"mesh": 1}]), "meshes[1] is used, but the file has 1")
        self.assert_refused(spoiled(accessors=[{**Gltf()["accessors"][0], "count": 5}]), "its buffer view holds 4")
        self.assert_refused(Gltf(mode=1), "points or lines but no faces")
        os.mkfifo(self.folder / "pipe.bin")
        self.assert_refused(Gltf().text("pipe.bin"), "not a regular file")
        self.assert_refused(Gltf().text("https://example.invalid/a.bin"), "is a URL")


class CityTest(FileTest):
    AREA = 15.5 + 2 * 52**0.5 + 6
    BOUNDS = ((2683000.25, 1248000, 400), (2683005.25, 1248004, 406))

    def test_holes_templates_coordinates_and_names(self):
        for name in ("house.city.json", "house.city.jsonl"):
            info = self.assert_model((SAMPLES / name).read_bytes(), 4, self.AREA, self.BOUNDS)
            self.assertEqual(info["object_names"], ["", "house", "tree"])
            self.assertEqual(info["group_names"], ["", "Building", "SolitaryVegetationObject"])
            self.assertLessEqual({"RoofSurface", "GroundSurface", "glass"}, set(info["material_names"]))

    def test_levels_of_detail(self):
        city = sample("house.city.json")
        self.assertIn("left out: 1", self.assert_model(city, 1, 16, options="--lod 0")["warnings"][0])
        self.assert_model(city, 4, self.AREA, options="--lod 2")
        self.assert_model(city, 3, self.AREA - 6, options="--lod 2.2")
        self.assert_refused(city, "the file has 0, 2.2, 2", options="--lod 1")
        self.run_line("info model.json --lod high", 2)

    def test_an_empty_solid_hides_no_lower_level(self):
        city = sample("house.city.json")
        city["CityObjects"]["house"]["geometry"].append({"type": "Solid", "lod": "3", "boundaries": [[]]})
        self.assert_model(city, 4, self.AREA)

    def test_version_1_has_numbers_for_levels_and_no_transform(self):
        city = sample("house.city.json")
        city["vertices"] = (np.array(city["vertices"]) / 2 + city.pop("transform")["translate"]).tolist()
        for geometry in city["CityObjects"]["house"]["geometry"]:
            geometry["lod"] = float(geometry["lod"])
        geometry.update(type="MultiSolid", boundaries=[geometry["boundaries"]], semantics=None)
        self.assert_model(city, 4, self.AREA, self.BOUNDS)

    def test_faults_are_named(self):
        city = sample("house.city.json")
        self.assert_refused({**city, "vertices": city["vertices"][:7]}, "uses vertex 7, but there are 7")
        self.assert_refused({**city, "geometry-templates": {}}, "not one of the file's 0")
        self.assert_refused(json.dumps(city).replace("Solid", "MultiSolid"), "do not nest")
        self.assert_refused((SAMPLES / "house.city.jsonl").read_text().splitlines()[1], "needs the first line")
        self.assert_refused({"type": "Polygon", "coordinates": []}, "it is GeoJSON")


class SavingTest(FileTest):
    def test_every_way_of_saving_json(self):
        for name in ("house.gltf", "house.city.json"):
            model = sample(name)
            clean = self.info(model, name)
            for text in (
                json.dumps(model, sort_keys=True, indent="\t").replace("\n", "\r\n"),
                "\ufeff\n " + json.dumps(dict(reversed(model.items())), ensure_ascii=False) + "\r\n\x1a",
                json.dumps({"extras": [float("nan"), "é"], **model}, ensure_ascii=False).encode("latin-1"),
                json.dumps(model).replace("/", "\\/").replace('"house"', '"h\\u006fuse"'),
                gzip.compress(json.dumps(model).encode()),
            ):
                for saved in (name.upper(), "download"):
                    info = self.info(text, saved)
                    self.assertEqual(sorted(info.pop("material_names")), sorted(clean["material_names"]))
                    self.assertEqual({**clean, **info}, clean)
            self.assert_refused(json.dumps(model).encode("utf-16"), "UTF-16", name)
            self.assert_refused(json.dumps(model)[:-9], "cut short", name)
        piped = self.run_line("info - --json", input=(SAMPLES / "house.glb").read_bytes())
        self.assertEqual(json.loads(piped.stdout), self.info(sample("house.gltf")))

    def test_an_archive_is_named(self):
        for name in ("house.obj", "house.stl"):
            with tarfile.open(self.folder / "packed", "w:gz", format=tarfile.GNU_FORMAT) as archive:
                archive.add(SAMPLES / name, name)
            for saved in (f"{name}.gz", "house.tar.gz"):
                self.assert_refused((self.folder / "packed").read_bytes(), "it is a tar archive", saved)

    def test_limits_refuse_quickly_in_little_memory(self):
        def confine():
            resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        if subprocess.run([POLYVIS, "--version"], preexec_fn=confine, capture_output=True, check=False).returncode:
            self.skipTest("a sanitized build cannot start under a memory cap")
        copies, deep = Gltf(np.zeros((9000, 3), "f4")), Gltf()
        copies.update(nodes=[{"mesh": 0}] * 20000, scenes=[])
        deep["nodes"] = [{"children": [i + 1]} for i in range(2000)] + [{"mesh": 0}]
        forest = sample("house.city.json")
        forest["geometry-templates"]["templates"][0]["boundaries"] *= 20000
        forest["CityObjects"]["tree"]["geometry"] *= 20000
        wordy = Gltf()
        wordy.update(nodes=[{"mesh": 0}] * 20000, scenes=[])
        wordy["meshes"][0].update(dict.fromkeys(map(str, range(20000))))
        for model in (copies, wordy, deep, forest, '{"asset":' + "[" * 10**6):
            refusal = self.run_line(f"info {self.save('a.json', model)}", 1, preexec_fn=confine)
            self.assertIn(b"the limit of", refusal.stderr)
        png = (SAMPLES / "house.png").read_bytes()
        self.save("m.mtl", "newmtl m\nmap_Kd a.png")
        for side, cause in ((50000, b"the limit of"), (16384, b"cut short")):
            header = b"IHDR" + struct.pack(">II5B", side, side, 8, 6, 0, 0, 0)
            self.save("a.png", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
            self.assertIn(cause, self.run_line(f"info {self.save('a.obj', SQUARE)}", preexec_fn=confine).stderr)
        Image.new("L", (8192, 8192)).save(self.folder / "a.png", "jpeg", progressive=True)
        jpeg = (self.folder / "a.png").read_bytes()
        self.save("a.png", jpeg[:-2] + jpeg[jpeg.rfind(b"\xff\xda") : -2] * 200 + jpeg[-2:])
        self.assertIn(b"more scans than the limit", self.run_line("info a.obj", preexec_fn=confine).stderr)


class ObjTest(FileTest):
    def textured(self, statement, model=SQUARE):
        self.save("m.mtl", f"newmtl m\nmap_Kd {statement}\n")
        return self.save("a.obj", model)

    def test_a_blank_picture_is_not_too_short_for_its_size(self):
        for name, how in (("a.png", {}), ("a.jpg", {"progressive": True}), ("b.jpg", {})):
            Image.new("L", (2048, 2048)).save(self.folder / name, optimize=True, **how)
            self.assertEqual(self.run_line(f"info {self.textured(name)}").stderr, b"")

    def test_paths_options_and_kinds_of_picture(self):
        self.save("Textures/keep", "")
        QUADRANT_PICTURE.save(self.folder / "Textures/My Map.png")
        QUADRANT_PICTURE.save(self.folder / "1.jpg", progressive=True)
        QUADRANT_PICTURE.convert("P").save(self.folder / "palette.png")
        QUADRANT_PICTURE.convert("RGBA").save(self.folder / "alpha.jpg", "png")
        for statement in (
            "textures\\my map.PNG",
            '"C:\\Users\\me\\My Map.png"',
            "-bm 0.2 -s 1 1 1 /home/me/Textures/My Map.png",
            "-s 1,0 1.jpg",
            "palette.png # a comment",
            "alpha.jpg",
        ):
            self.assert_quadrants(self.textured(statement))
        self.assert_quadrants(self.textured("-s -1 1 -o 0 0.5 1.jpg"), QUADRANTS[::-1, ::-1])
        self.assert_quadrants(self.textured("My Map.png -s -1 1 -o 0 0.5"), QUADRANTS[::-1, ::-1])
        self.assert_quadrants(self.textured("-clamp on -o 1 0 1.jpg"), QUADRANTS[:, [1, 1]])
        self.save("cut.jpg", (self.folder / "1.jpg").read_bytes()[:-40])
        for name, cause in {"gone.png": "No such file", "m.mtl": "neither PNG nor JPEG", "cut.jpg": "cut"}.items():
            self.assertIn(cause, self.run_line(f"info {self.textured(name)}").stderr.decode())
            self.assertEqual(self.run_line("info a.obj --no-textures").stderr, b"")

    def test_a_library_that_was_renamed_with_its_model(self):
        QUADRANT_PICTURE.save(self.folder / "a.png")
        self.save("sub/New.mtl", "newmtl m\nmap_Kd ../a.png\n")
        self.assertIn("taken from New.mtl", self.info(SQUARE, "sub/New.OBJ")["warnings"][1])
        self.assert_quadrants("sub/New.OBJ")
        self.save("sub/m.mtl", "newmtl m\n")
        self.assertEqual(self.info(SQUARE, "sub/New.OBJ")["warnings"], [])

    def test_a_concave_polygon_shows_the_same_part_of_the_picture(self):
        QUADRANT_PICTURE.save(self.folder / "a.png")
        whole = self.picture(self.textured("a.png"))
        notched = self.picture(self.textured("a.png", SQUARE.replace("3/3", "3/3 5/5") + "v .6 .6 0\nvt .6 .6\n"))
        covered = (notched < 255).any(2)
        self.assertGreater(covered.mean(), 0.7)
        self.assertLessEqual(abs(whole - notched)[covered].max(), 1)

    def test_a_far_texture_is_its_mean_in_linear_light(self):
        Image.fromarray((np.indices((254, 254)).sum(0) % 2 * 255).astype("u1")).save(self.folder / "a.png")
        for view in (FLAT, "--eye 0.5,-0.5,0.3 --up z --samples 1"):
            fine = self.picture(self.textured("-s 7 7 a.png"), view)
            self.save("m.mtl", "newmtl m\nKd 0.5 0.5 0.5\n")
            self.assertLessEqual(abs(fine - self.picture("a.obj", view)).max(), 3)

    def test_every_instruction_set_gives_the_same_pixels(self):
        shutil.copytree(SAMPLES, self.folder, dirs_exist_ok=True)
        for name in ("textured.obj", "house.glb"):
            portable = self.picture(name, "--view iso", env={**os.environ, "POLYVIS_ISA": "portable"})
            np.testing.assert_array_equal(self.picture(name, "--view iso"), portable)

    def test_triangles_that_just_fill_their_array(self):
        """Under ASan, a vector load once ran past the eighth."""
        name = self.save("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\n" + "f 1//1 2//1 3//1\n" * 8)
        self.assertEqual(set(self.map_of(name, "faces").flat), {-1, 0})

    def test_object_maps(self):
        faces = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n{0} unused\n{0} left part\nf 1 2 3\n{0} b\nf 1 3 4\n"
        for keyword in "og":
            self.assertEqual(self.info(faces.format(keyword), "a.obj")["object_names"], ["", "left part", "b"])
            face = self.map_of("a.obj", "faces", "")
            np.testing.assert_array_equal(self.map_of("a.obj", "objects", ""), np.where(face < 0, -1, face + 1))


@unittest.skipUnless(shutil.which("assimp"), "assimp is not installed")
class AssimpTest(FileTest):
    def test_without_the_library_a_message_says_what_to_install(self):
        for version in "56":
            self.save(f"libassimp.so.{version}", "")
        hidden = {**os.environ, "LD_LIBRARY_PATH": str(self.folder)}
        self.assertIn(
            b"apt install libassimp5", self.run_line(f"info {self.save('a.fbx', '; FBX')}", 1, env=hidden).stderr
        )

    def test_formats_keep_their_polygons_and_survive_damage(self):
        self.save("a.obj", "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 1 2 0\nv 0 1 0\nf 1 2 3 4 5\n")
        for ending, faces in {"dae": 1, "fbx": 1, "3ds": 3, "3mf": 3}.items():
            name = f"a.{ending}"
            steps = ["-tri"] if faces > 1 else ["-ffbxa"] if ending == "fbx" else []
            subprocess.run(
                ["assimp", "export", "a.obj", name, *steps], cwd=self.folder, capture_output=True, check=True
            )
            content = (self.folder / name).read_bytes()
            self.assert_model(content, faces, 3, name=name)
            self.assert_model(gzip.compress(content), faces, 3, name="download")
            self.assert_refused(content[:40], f"polyvis: {name}", name)


if __name__ == "__main__":
    unittest.main()
