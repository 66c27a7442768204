"""The Fortran module's interfaces, structures and constants say what dtfft.h says. No compiler checks that."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADER = (ROOT / "include/dtfft/dtfft.h").read_text()
FORTRAN = "".join((ROOT / "src/bindings/fortran" / name).read_text() for name in ("constants.f90", "c_api.f90"))

# Each side is reduced to the same terms: for a name, the declarations that Fortran needs, in order.
Declarations = dict[str, list[str]]

NUMBERS = {
    "int": "integer(c_int)",
    "int64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "double": "real(c_double)",
    "char": "character(kind=c_char)",
}


class Header:
    def __init__(self, text: str) -> None:
        self.text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
        self.handles = re.findall(r"typedef struct \w+\* (\w+);", self.text)
        self.enums = re.findall(r"typedef enum[^{]*\{[^}]*\} (\w+);", self.text)

    def type(self, name: str) -> str:
        if name in self.handles or name.endswith("*"):
            return "type(c_ptr)"
        return NUMBERS.get("int" if name in self.enums else name, f"type({name.replace('dtfft_', 'c_')})")

    def argument(self, text: str) -> str:
        *words, name = re.findall(r"\w+", re.sub(r"\[\d*\]", "", text))
        stars = text.count("*") + text.count("[")
        if stars == 2:
            return f"type(c_ptr),intent({'in' if '* const*' in text else 'inout'})::{name}"
        if stars == 0 or words[-1] == "void":
            return f"{'type(c_ptr)' if stars else self.type(words[-1])},value::{name}"
        return f"{self.type(words[-1])},intent({'in' if 'const' in words else 'inout'})::{name}"

    def declarations(self) -> Declarations:
        found: Declarations = {}
        for result, name, arguments in re.findall(r"^DTFFT_API (.+?) (\w+)\(([^)]*)\);", self.text, re.MULTILINE):
            found[name] = ["type(c_ptr)" if "*" in result else self.type(result)]
            found[name] += [self.argument(text) for text in arguments.split(",") if text != "void"]
        for body, name in re.findall(r"typedef struct \{([^}]*)\} (\w+);", self.text):
            found[name] = [
                f"{self.type(kind)}::{field.strip().replace('[', '(').replace(']', ')')}"
                for kind, fields in re.findall(r"(?:const )?(\w+\*?) ([^;]+);", body)
                for field in fields.split(",")
            ]
        for body in re.findall(r"enum[\w ]*\{([^}]*)\}", self.text):
            value = -1
            for name, given in re.findall(r"(\w+)(?: = (\d+))?", body):
                value = int(given) if given else value + 1
                found[name] = [str(value)]
        return found


def entities(block: str) -> list[tuple[str, str]]:
    """The type with its attributes, and the name with its shape, of everything that a block declares."""
    return [
        (kind, name)
        for kind, names in re.findall(r"^(.+)::(.+)$", block.replace(" ", ""), re.MULTILINE)
        for name in re.findall(r"(\w+(?:\([\d*]\d*\))?)(?:=\d+)?", names)
    ]


def fortran_declarations(text: str) -> Declarations:
    text = re.sub(r"&\s*", "", re.sub(r"!.*", "", text))
    found: Declarations = {}
    pattern = r"(\S+) function \w+\(([^)]*)\) bind\(c, name='(\w+)'\)(.*?)end function"
    for result, arguments, name, body in re.findall(pattern, text, re.DOTALL):
        kinds = {entity.partition("(")[0]: kind for kind, entity in entities(body)}
        found[name] = [result] + [f"{kinds.get(word)}::{word}" for word in re.findall(r"\w+", arguments)]
    assert len(found) == len(re.findall(r"bind\(c, *name", text)), "an interface has a form that this test cannot read"
    del found["strlen"]
    for name, body in re.findall(r"type, bind\(c\) :: c_(\w+)(.*?)end type", text, re.DOTALL):
        found[f"dtfft_{name}"] = [f"{kind}::{entity}" for kind, entity in entities(body)]
    for line in re.findall(r"integer, parameter ::(.*)", text):
        for name, value in re.findall(r"(\w+) = (\d+)", line):
            found[re.sub("^c_", "DTFFT_", name).upper()] = [value]
    return found


def differences(header: str, fortran: str) -> dict[str, str]:
    """Fortran needs every constant, but only the calls and structures that it uses."""
    in_c, in_fortran = Header(header).declarations(), fortran_declarations(fortran)
    return {
        name: f"C has {in_c.get(name)}, Fortran has {in_fortran.get(name)}"
        for name in {*in_fortran, *filter(str.isupper, in_c)}
        if in_c.get(name) != in_fortran.get(name)
    }


class FortranMatchesC(unittest.TestCase):
    def test_they_agree(self) -> None:
        self.assertEqual(differences(HEADER, FORTRAN), {})

    def test_a_change_to_the_header_is_noticed(self) -> None:
        for name, old, new in [
            ("dtfft_plan_set_workspace", "void* memory, int64_t bytes", "void* memory, int bytes"),
            ("dtfft_gpu_count", "dtfft_gpu_count(int* count)", "dtfft_gpu_count(int count)"),
            ("dtfft_wait", "dtfft_wait(dtfft_plan plan)", "dtfft_wait(dtfft_plan plan, int flags)"),
            ("dtfft_copy", "void* to, const void* from", "const void* from, void* to"),
            ("dtfft_machine", "char gpu[16];", "char gpu[24];"),
            ("dtfft_candidate", "int axes[3];", "int axes[3]; double energy;"),
            ("DTFFT_ERROR_IO", "DTFFT_ERROR_IO = 8", "DTFFT_ERROR_IO = 18"),
            ("DTFFT_HIP", "DTFFT_CPU, DTFFT_CUDA", "DTFFT_CPU, DTFFT_CUDA, DTFFT_HIP"),
        ]:
            with self.subTest(name):
                self.assertEqual(list(differences(HEADER.replace(old, new), FORTRAN)), [name])


if __name__ == "__main__":
    unittest.main()
