"""Gathers the sources of the site in one folder, at the paths that they have in the checkout.

Usage: assemble.py CHECKOUT DOXYGEN_XML COMMAND_PAGES OUTPUT
"""

import re
import shutil
import sys
from pathlib import Path

from reference import write_reference

CONTRIBUTORS_PAGES = [
    "CONTRIBUTING.md",
    "bsp/src/README.md",
    "bsp/src/transport/README.md",
    "tests/README.md",
]


def for_the_site(markdown: str) -> str:
    """Leads links to source files, and mentions of man pages, to their pages on the site."""
    markdown = re.sub(r"\]\(([^)]+\.(?:h|hpp|c|cpp))\)", r"](\1.rst)", markdown)
    return re.sub(r"`man (bsp[\w-]*)`", r"{doc}`man \1 </commands/\1>`", markdown)


def toctree(caption: str, pages: list[str]) -> str:
    return f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"


def navigation(readme: str) -> str:
    """The README's table of the manual gives the order of the pages."""
    trees = [
        toctree(
            caption,
            [f"{title} <{page}>" for title, page in re.findall(r"\[(.+?)\]\((.+?)\)", links)],
        )
        for caption, links in re.findall(
            r"^\| ([^|]+) \| (\[.*\]\(docs/.*) \|$", readme.split("## Manual")[1], re.M
        )
    ]
    trees.append(
        toctree(
            "Reference", ["reference/index", "commands/index", "apps/examples/index", "CHANGELOG"]
        )
    )
    return "".join(trees) + toctree("For contributors", CONTRIBUTORS_PAGES)


def write_index(folder: Path, title: str) -> None:
    (folder / "index.md").write_text(
        f"# {title}\n\n```{{toctree}}\n:glob:\n:titlesonly:\n\n*\n```\n"
    )


def write_examples(checkout: Path, site: Path) -> None:
    folder = site / "apps/examples"
    folder.mkdir(parents=True)
    for source in (checkout / "apps/examples").glob("*.c*"):
        title = f"{source.name}\n{'=' * len(source.name)}"
        (folder / f"{source.name}.rst").write_text(f"{title}\n\n.. literalinclude:: /{source}\n")
    write_index(folder, "Example programs")


def main(checkout: Path, xml: Path, commands: Path, site: Path) -> None:
    shutil.copytree(checkout / "docs", site / "docs", ignore=shutil.ignore_patterns("site"))
    manual = [str(page.relative_to(checkout)) for page in checkout.glob("docs/*.md")]
    for name in [*manual, "CHANGELOG.md", *CONTRIBUTORS_PAGES]:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        text = (checkout / name).read_text().replace("](../README.md", "](../index.md")
        (site / name).write_text(for_the_site(text))
    readme = (checkout / "README.md").read_text()
    (site / "index.md").write_text(for_the_site(readme) + navigation(readme))

    shutil.copytree(commands, site / "commands")
    write_index(site / "commands", "Commands")
    write_examples(checkout, site)
    write_reference(xml, site)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
