#!/usr/bin/env python3
"""Makes tui.svg: the real interface in tmux, while it plays the script of `stell demo`.

    cargo build && docs/picture.py target/debug/stell
"""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

DOCS = Path(__file__).resolve().parent
DEMO = DOCS.parent / "clients/cli/src/demo"
COLUMNS, ROWS = 100, 34
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 16
# The background, the text, and then the terminal's colours from red to cyan.
DARK = ["#16181d", "#d8dee9", "#f07178", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2"]


def restyle(style: dict, codes: str) -> dict:
    """The style after one escape sequence."""
    style = dict(style)
    for code in map(int, re.sub(r"38;5;(\d)\b", r"3\1", codes or "0").split(";")):
        if code == 0:
            style = {}
        elif 31 <= code <= 36 or code == 39:
            style["colour"] = 1 if code == 39 else code - 29
        elif code < 10:
            style[code] = True
    return style


def svg(capture: str, columns: int, palette: list[str]) -> str:
    """Draws what `tmux capture-pane -e` printed, with each word at its own cell."""
    lines, style, words = capture.rstrip().split("\n"), {}, []
    looks = {
        1: ' font-weight="bold"',
        2: ' opacity=".6"',
        3: ' font-style="italic"',
        4: ' text-decoration="underline"',
    }
    for row, line in enumerate(lines):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|( +|─+|[!-~]+|[^\x1b])", line):
            if not text:
                style = restyle(style, codes)
                continue
            cells = sum(1 + (unicodedata.east_asian_width(it) == "W") for it in text)
            if text.strip():
                look = "".join(value for code, value in looks.items() if code in style)
                words.append(
                    f'<text x="{MARGIN + column * CELL_WIDTH:.1f}"'
                    f' y="{MARGIN + row * CELL_HEIGHT + 13}" textLength="{cells * CELL_WIDTH:.1f}"'
                    f' fill="{palette[style.get("colour", 1)]}"{look}>{html.escape(text)}</text>'
                )
            column += cells
    width, height = 2 * MARGIN + columns * CELL_WIDTH, 2 * MARGIN + len(lines) * CELL_HEIGHT
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}"'
        ' font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="14">\n'
        f'<rect width="100%" height="100%" rx="8" fill="{palette[0]}"/>\n'
        + "\n".join(words)
        + "\n</svg>\n"
    )


def photograph(stell: Path, home: Path) -> str:
    project = shutil.copytree(DEMO / "project", home / "shop")
    # One subagent stalls in its repair, so that the same moment is always caught.
    script = (DEMO / "script.toml").read_text()
    stalled = re.sub(r'\d+(?=\ntext = "Cents now)', "600000", script)
    (home / "script.toml").write_text(stalled)
    (home / ".gitconfig").write_text("[user]\nname = demo\nemail = demo@example.invalid\n")
    (home / ".stell").mkdir(mode=0o700)
    (home / ".stell/config.toml").write_text(
        'model = "demo/script"\n[providers.demo]\napi = "script"\ncontext_window = 32000\n'
        f"script = {json.dumps(str(home / 'script.toml'))}\n"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    environment["MAIN_PROJECT"] = str(project)

    def run(*command: object) -> str:
        options = {"cwd": project, "env": environment, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run(list(map(str, command)), check=True, **options).stdout

    def tmux(*arguments: object) -> str:
        return run("tmux", "-S", home / "tmux", "-f", "/dev/null", *arguments)

    def wait_for(pattern: str) -> None:
        deadline = time.monotonic() + 60
        while not re.search(pattern, screen := tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                sys.exit(f"{pattern!r} never showed on this screen:\n{screen}")
            time.sleep(0.05)

    run("sh", "-c", "git init -qb main && git add . && git commit -qm Start")
    tmux("new-session", "-d", "-x", COLUMNS, "-y", ROWS, "env", stell)
    try:
        wait_for("demo/script")
        tmux("send-keys", "Make the failing tests pass", "Enter")
        wait_for(r"(?s)slug · merged.*money +thinking[^\n]* [5-9]\.\ds")
        return tmux("capture-pane", "-pe")
    finally:
        tmux("kill-server")
        run(stell, "stop")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        screen = photograph(Path(sys.argv[1]).resolve(), Path(folder))
    (DOCS / "tui.svg").write_text(svg(screen, COLUMNS, DARK))
