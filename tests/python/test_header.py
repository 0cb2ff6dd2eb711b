"""The ctypes declarations against polyvis.h, with the C compiler as the judge."""

import ctypes
import re
import subprocess

import pytest
from polyvis import _header as c

STRUCTS = {name: struct for name, struct in vars(c).items() if name.startswith("pv_")}


@pytest.fixture(scope="module")
def header(root):
    return re.sub(r"//.*", "", (root / "include" / "polyvis.h").read_text())


def assert_compiles(root, conditions):
    source = (
        '#include "polyvis.h"\n#define KIND(x) _Generic(x, float: real, double: real, bool: flag, default: other)\n'
    )
    source += "enum { real, flag, other };\n" + "".join(f'_Static_assert({each}, "{each}");\n' for each in conditions)
    command = ["cc", "-std=c11", "-fsyntax-only", "-I", root / "include", "-x", "c", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True)
    assert result.returncode == 0, f"python/polyvis/_header.py differs from the header:\n{result.stderr}"


def test_sizes_offsets_and_kinds(root):
    conditions = []
    for name, struct in STRUCTS.items():
        conditions.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, kind in struct._fields_:
            place, member = getattr(struct, field), f"(({name} *)0)->{field}"
            conditions += [f"offsetof({name}, {field}) == {place.offset}", f"sizeof({member}) == {place.size}"]
            while issubclass(kind, ctypes.Array):
                kind, member = kind._type_, f"{member}[0]"
            expected = {"d": "real", "f": "real", "?": "flag"}.get(getattr(kind, "_type_", ""), "other")
            conditions.append(f"KIND({member}) == {expected}")
    assert_compiles(root, conditions)


def test_no_field_hides_in_padding(header):
    bodies = {name: body for body, name in re.findall(r"typedef struct \{([^}]*)\} (\w+);", header)}
    for name, struct in STRUCTS.items():
        declarators = re.sub(r"\(\*(\w+)\)\([^)]*\)|\[[^]]*\]", r"\1", bodies[name])
        assert re.findall(r"(\w+)[,;]", declarators) == [field for field, _ in struct._fields_], name


def test_enums(root, header):
    declared = [set(re.findall(r"PV_\w+", body)) for body in re.findall(r"enum \{([^}]*)\}", header)]
    conditions = []
    for table, value in ((c.ENUMS, "{}"), (c.FLAGS, "1 << {}")):
        for prefix, words in table.items():
            names = [prefix + word.upper() if word else "PV_OK" for word in words]
            conditions += [f"{name} == {value.format(index)}" for index, name in enumerate(names)]
            assert next(each for each in declared if names[0] in each) - {f"{prefix}KINDS", "PV_LAYERS"} == set(names)
    assert_compiles(root, conditions)


def test_functions(header):
    def letter(declaration):
        if "*" in declaration or "[" in declaration:
            return "s" if declaration.startswith("const char") else "p"
        letters = {"size_t": "z", "void": "v", "double": "d", "int64_t": "l", "bool": "b", "pv_bsp_info": "B"}
        return letters.get(declaration.split()[0], "i")

    declared = {}
    for result, name, parameters in re.findall(r"\nPV_API ([^(]*?)(\w+)\(([^)]*)\)", header):
        parts = [result] if parameters == "void" else [result, *parameters.split(",")]
        declared[name] = "".join(letter(part.strip()) for part in parts)
    assert {name: declared[name] for name in c.FUNCTIONS} == c.FUNCTIONS
