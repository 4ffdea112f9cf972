"""The documentation's C++ comes from examples that run as tests, and its links and paths lead somewhere."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES_WITH_SNIPPETS = ["README.md", "docs/pme.md"]
ALL_PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCE_FOLDERS = (
    r"\.ci|apps|base|bindings|cmake|comm|docs|examples|framework|kernels|machines|no_mpi|scripts|tests"
)


def without_indents(code):
    return "\n" + re.sub(r"(?m)^ +", "", code)


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors_of(page):
    """Returns the anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Snippets(unittest.TestCase):
    def test_each_is_a_run_of_lines_of_an_example(self):
        examples = [without_indents(path.read_text("utf-8")) for path in ROOT.glob("examples/*.cpp")]
        for page in PAGES_WITH_SNIPPETS:
            snippets = re.findall(r"(?ms)^```cpp\n(.*?)^```", (ROOT / page).read_text("utf-8"))
            self.assertTrue(snippets, page)
            for snippet in snippets:
                is_found = any(without_indents(snippet) in example for example in examples)
                self.assertTrue(is_found, f"no example has this snippet of {page}:\n{snippet}")


class References(unittest.TestCase):
    def test_each_link_leads_to_a_file_and_a_heading(self):
        for page in ALL_PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_each_path_in_the_source_tree_exists(self):
        for page in ALL_PAGES:
            for path in re.findall(rf"[` ]((?:{SOURCE_FOLDERS})/[\w./-]*[\w/])", page.read_text("utf-8")):
                with self.subTest(page=page.name, path=path):
                    self.assertTrue((ROOT / path).exists())


if __name__ == "__main__":
    unittest.main()
