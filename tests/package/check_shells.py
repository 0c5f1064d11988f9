"""Presses Tab in bash, zsh and fish, with the completions that a prefix has installed.

Usage: check_shells.py PREFIX, in a scratch folder.
"""

import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

# What is typed before the Tab, and what that adds.
CASES = {
    "paceline tra": "in",
    "paceline train re": "snet",
    "paceline train tgn --prec": "ision",
    "paceline train tgn --precision b": "f16",
    "paceline train tgn --precision=b": "f16",
    "paceline train tgn --batch=10 only-fi": "le.csv",
    "paceline train tgn --cache=only-fi": "le.csv",
    "paceline train tgn --out only-f": "older/",
    "paceline predict tgn-run --no-up": "date",
    "paceline measure --runs=3 -- paceline train tgn --neigh": "bours",
}


def read_until(terminal: int, pattern: str) -> re.Match[str]:
    text = ""
    while not (found := re.search(pattern, text)):
        assert select.select([terminal], [], [], 60)[0], f"no {pattern} in {text!r}"
        text += os.read(terminal, 4096).decode(errors="replace")
    return found


def typed_into(shell: list[str], setup: str) -> list[str]:
    """Each case's line after the Tab, which is then made into one that prints itself."""
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(shell[0], shell)
    os.write(terminal, f"{setup}; PS1=re''ady\n".encode())
    read_until(terminal, "ready")
    lines = []
    for typed in CASES:
        os.write(terminal, f"{typed}\t:\x01echo li''ne \n".encode())
        lines.append(read_until(terminal, r"(?s)line (paceline.*?) ?:\r\n.*ready")[1])
    os.write(terminal, b"exit\n")
    os.waitpid(child, 0)
    return lines


def asked_of_fish() -> list[str]:
    lines = []
    for typed in CASES:
        answer = subprocess.check_output(["fish", "-c", "complete -C $argv[1]", typed], text=True)
        lines.append(f"{typed.rpartition(' ')[0]} {answer.split()[0]}")
    return lines


prefix = Path(sys.argv[1])
Path("only-file.csv").touch()
Path("only-folder").mkdir()
Path("home").mkdir()
os.environ |= {
    "PATH": f"{prefix}/bin:{os.environ['PATH']}",
    "XDG_DATA_DIRS": f"{prefix}/share",
    "HOME": str(Path("home").resolve()),
    "TERM": "vt100",
}
wanted = [typed + added for typed, added in CASES.items()]
results = {
    "bash": typed_into(["bash", "--norc"], ". /usr/share/bash-completion/bash_completion"),
    "zsh": typed_into(
        ["zsh", "-f"],
        f"fpath+={prefix}/share/zsh/site-functions; autoload compinit; compinit -uD; bindkey -e",
    ),
    "fish": asked_of_fish(),
}
for name, lines in results.items():
    assert lines == wanted, f"{name} gave {set(lines) - set(wanted)}"
print(f"{', '.join(results)} completed {len(CASES)} lines")
