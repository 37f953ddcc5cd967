"""Follows a page of the manual as a reader would, in a copy of apps/examples.

Usage: follow_page.py CHECKOUT PREFIX PAGE

A fenced block is checked by its language, and by a comment on the line before it:

  console               Each `$ command` must succeed. The lines after it must be in its output, in
                        that order; `...` marks lines that are left out.
  <!-- timed -->        Likewise, but the figures may differ.
  <!-- fails -->        Likewise, but the last command must fail. It may be timed too.
  <!-- with CUDA -->    Likewise, but only if bsp was built with the CUDA toolkit.
  <!-- not run: WHY --> A script or a bsp command must exist, and its --help must name the options.
  <!-- file: NAME -->   The block is written to NAME.
  cpp, c                The block must be part of a program in apps/examples that the page links.
  text                  Nothing: it is a formula or a message.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FIGURE = re.compile(
    r"(?<![\w.])[!+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?[kMGT%]?"
    r"(?: (?:[num]?s|min|h|[KMGT]i?B(?:/s)?|B|[MGT]flop/s|nodes?))?(?!\w)"
    r"|(?<=  )(?:-|!?unknown)(?=\s)"
)


def require(condition, message):
    if not condition:
        sys.exit(message)


def words_of(text):
    return " ".join(text.split())


def require_shown(shown, output, is_timed):
    if is_timed:
        # Noise in a rehearsal can leave a time unknown, and then the answer has other sentences.
        if "most of the doubt is in" in words_of(output):
            return
        shown, output = FIGURE.sub("#", shown), FIGURE.sub("#", output)
    # Where a paragraph breaks depends on its figures, so only an exact line has to be a whole one.
    rest = (
        f" {words_of(output)} "
        if is_timed
        else "".join(f"\n{words_of(o)}\n" for o in output.splitlines())
    )
    for line in map(words_of, shown.splitlines()):
        if line not in ("", "..."):
            wanted = f" {line} " if is_timed else f"\n{line}\n"
            require(wanted in rest, f"the page shows a line that the output lacks:\n{line}")
            rest = " " + rest.split(wanted, 1)[1]


def run(command):
    print(f"$ {command}", flush=True)
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(done.stdout, end="", flush=True)
    return done


def require_known_options(command, checkout):
    found = re.search(
        r"\b(scripts/[\w-]+|bsp-\w+|bsp \w+)((?:(?! -- |#).)*)", command.replace("\\\n", "")
    )
    require(found, f"only bsp's own commands may go without a run, and not: {command}")
    program, arguments = found.groups()
    helped = run(f"cd '{checkout}' && {program} --help")
    require(helped.returncode == 0, f"{program} --help fails")
    for option in re.findall(r"(?<= )--[\w-]+", arguments):
        require(option in helped.stdout, f"{program} has no option {option}")


def follow_commands(block, note, checkout):
    require(block.startswith("$ "), f"a console block must start with a command:\n{block}")
    commands = COMMAND.findall(block)
    for number, (command, shown) in enumerate(commands, 1):
        if note.startswith("not run: "):
            require_known_options(command, checkout)
            continue
        done = run(command)
        should_fail = "fails" in note and number == len(commands)
        require((done.returncode != 0) == should_fail, f"the status is {done.returncode}")
        require_shown(shown, done.stdout, "timed" in note)


def require_excerpt(block, page):
    sources = [
        page.parent / link for link in re.findall(r"\]\(([^)]+\.(?:c|cpp))\)", page.read_text())
    ]
    require(
        any(words_of(block) in words_of(source.read_text()) for source in sources),
        f"this code is in no program that the page links:\n{block}",
    )


def follow(page, checkout):
    text = page.read_text()
    require(
        not re.search(r"\n\n {4}\S", BLOCK.sub("", text)),
        "an indented block would go untested; fence it",
    )
    for note, language, block in BLOCK.findall(text):
        if note.startswith("file: "):
            Path(note.removeprefix("file: ")).write_text(block)
        elif note == "with CUDA" and "BSP_NVCC" not in os.environ:
            print(f"without CUDA, this is left out:\n{block}")
        elif language == "console":
            follow_commands(block, note, checkout)
        elif language in ("c", "cpp"):
            require_excerpt(block, page)
        else:
            require(language == "text", f"a block in '{language}' would go untested:\n{block}")


def main(checkout, prefix, page):
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    if "BSP_NVCC" in os.environ:
        os.environ["PATH"] += f":{Path(os.environ['BSP_NVCC']).parent}"
    os.environ["PKG_CONFIG_PATH"] = str(next(prefix.rglob("bsp.pc")).parent)
    # The pages show a machine without a GPU.
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(shutil.copytree(checkout / "apps/examples", Path(folder) / "bsp-examples"))
        follow(page, checkout)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
