"""Check in Chromium that every slide fits and that every page of the book plays offline. Save screenshots.

    python benchmarks/course.py slides --out shots           every lesson, both themes, both sizes
    python benchmarks/course.py slides 4 5 --out shots       two lessons
    python benchmarks/course.py book --out shots

It needs Chromium and the test extra, and exits with 1 if it finds a fault.
"""

import argparse
import io
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness.book import reading
from harness.deck import Deck, presenting
from harness.servers import chromium

from dynseg_lab import course

THEMES = ("light", "dark")
SCREENS = ({"width": 1280, "height": 720}, {"width": 1920, "height": 1080})
MOST_MEGABYTES = 5
FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime"


def check_slides(browser: Any, lesson: int, out: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, presenting(lesson, folder) as (address, _):
        for theme in THEMES:
            with browser.new_page() as tab:
                deck = Deck(tab, f"{address}?theme={theme}")
                for screen in SCREENS:
                    tab.set_viewport_size(screen)
                    name, shots = f"{lesson:02}-{theme}-{screen['width']}", []
                    for number in range(1, len(deck) + 1):
                        deck.go(number)
                        yield from (f"{name}, slide {number}: {fault}" for fault in deck.faults())
                        shots.append(tab.screenshot(path=out / name / f"{number:02}.png"))
                    contact_sheet(shots).save(out / f"{name}.png")
                yield from (f"{lesson:02}-{theme}: {error}" for error in deck.errors())
                print(f"Lesson {lesson:02}, {theme}: {len(deck)} slides", flush=True)


def contact_sheet(shots: list[bytes], columns: int = 4, width: int = 496, height: int = 279) -> Image.Image:
    sheet = Image.new("RGB", (columns * (width + 4), -(-len(shots) // columns) * (height + 4)), "grey")
    for number, shot in enumerate(shots):
        row, column = divmod(number, columns)
        small = Image.open(io.BytesIO(shot)).resize((width, height))
        sheet.paste(small, (2 + column * (width + 4), 2 + row * (height + 4)))
    return sheet


def check_book(browser: Any, lessons: list[int], out: Path) -> Iterator[str]:
    site = course.write_book(out / "book").parent
    print("| Page | Text painted (s) | Players moved | Weight (MB) |\n|---|---|---|---|")
    for path in sorted(site.glob("*.html")):
        if path.name[:2].isdigit() and int(path.name[:2]) not in lessons:
            continue
        for theme in THEMES:
            with reading(browser, path, theme) as page:
                painted = page.until(lambda page=page: page.tab.evaluate(FIRST_PAINT)) / 1000
                moved, weight = page.play_everything(), page.megabytes()
                page.tab.screenshot(path=out / f"book-{path.stem}-{theme}.png", full_page=True)
                if page.tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
                    yield f"{path.name} is wider than the window"
        print(f"| {path.stem} | {painted:.2f} | {moved} | {weight:.1f} |", flush=True)
        if weight > MOST_MEGABYTES:
            yield f"{path.name} weighs {weight:.1f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["slides", "book"])
    parser.add_argument("lessons", type=int, nargs="*", default=list(range(len(course.lesson_paths()))))
    parser.add_argument("--out", type=Path, required=True, help="folder for the screenshots")
    options = parser.parse_args()
    with chromium() as browser:
        if options.what == "book":
            faults = list(check_book(browser, options.lessons, options.out))
        else:
            faults = [
                fault for lesson in options.lessons for fault in check_slides(browser, lesson, options.out)
            ]
    print(*faults or ["No faults."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
