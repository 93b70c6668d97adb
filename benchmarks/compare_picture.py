"""Draw docs/compare.png: the top of the page that `compare --html` writes for the English novels.

It needs the `test` extra, for Playwright, and Chromium on the PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from common import argument_parser
from corpora import english
from playwright.sync_api import sync_playwright

import andrea_tok

PICTURE = Path(__file__).parent.parent / "docs" / "compare.png"
WIDTH = 1060  # pixels
MARGIN = 10  # pixels under the last plot


def main():
    args = argument_parser(__doc__).parse_args()
    chromium = shutil.which("chromium") or sys.exit("Chromium is not on the PATH")
    novels = english(args)
    comparison = andrea_tok.compare(novels / "train", novels / "heldout", gold=args.data / "gold" / "en.tsv")
    with tempfile.TemporaryDirectory() as folder:
        page_file = Path(folder, "compare.html")
        comparison.save_html(page_file)
        photograph(page_file, chromium)
    print(f"Wrote {PICTURE}")


def photograph(page_file, chromium):
    """The picture ends after the plots, since the page goes on to quote the corpus."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": WIDTH}, offline=True)
        page.goto(page_file.as_uri())
        last_plot = page.locator("img").last.bounding_box()
        height = last_plot["y"] + last_plot["height"] + MARGIN
        page.screenshot(path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
