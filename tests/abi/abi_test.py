"""Programs that were compiled with the first headers of this soname still run."""

import re
import unittest
from pathlib import Path

from releases_test import SANITIZED, ResultTest

HERE = Path(__file__).resolve().parent


def c_structures(header: Path) -> dict[str, list[tuple[str, str]]]:
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    return {
        name: [(kind, field.strip()) for kind, line in re.findall(r"(\w+) ([^;]+);", body) for field in line.split(",")]
        for body, name in re.findall(r"typedef struct \{([^}]*)\} (\w+);", text)
    }


class AbiTest(ResultTest):
    release = 1

    def test_programs_give_the_same_results(self) -> None:
        # The C++ program reads outside an array.
        for language in ("c",) if SANITIZED else ("cpp", "c"):
            with self.subTest(language):
                output = self.output_of(2, self.built(f"abi2_{language}"), "out.h5")
                self.assert_same_text(output, f"program.{language}.txt")

    def test_c_structures_grow_only_past_their_padding(self) -> None:
        today = c_structures(HERE.parents[1] / "include/dtfft/dtfft.h")
        first = c_structures(HERE / "headers/dtfft/dtfft.h")
        self.assertIn("dtfft_advice_options", first)
        for name, fields in first.items():
            with self.subTest(name):
                self.assertEqual(today[name][: len(fields)], fields)
                allowed = set() if name in ("dtfft_layout", "dtfft_sizes") else {"int64_t", "double"}
                self.assertLessEqual({kind for kind, _ in today[name][len(fields) :]}, allowed)


if __name__ == "__main__":
    unittest.main()
