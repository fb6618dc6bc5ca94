"""Runs the examples of a page of the manual. tests/README.md has the conventions."""

from __future__ import annotations

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

from support import BINARY, COMPILED_PACKAGE, ROOT
from support.client import JSON, TIMEOUT_SECONDS
from support.daemon import Daemon, free_port
from support.manual import Block, blocks_of, shows
from support.viewer import Viewer

SHOWN_ADDRESS = "127.0.0.1:8080"
SERVE = re.compile(
    r"^((?:\w+=\S+ +)*(?:build/)?exampled (?:serve|ui)\b"
    r"(?!.*--(?:check|help))(?:.*\\\n)*.*)",
    re.MULTILINE,
)
COMPILERS = {
    "js": ("node", "example.mjs"),
    "java": (f"{sys.prefix}/lib/jvm/bin/java", "Example.java"),
    "go": ("go", "run", "example.go"),
}


def is_whole(command: str) -> bool:
    """Whether the shell would run these lines without asking for another."""
    if document := re.search(r"(?<!<)<<-? *['\"]?(\w+)", command):
        return document[1] in command.splitlines()
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return False
    return not command.endswith(("\\\n", "|\n", "&&\n"))


def steps_of(console: str) -> Iterator[tuple[str, str]]:
    """Each command of a console block, with what the block shows after it."""
    before, *steps = re.split(r"^\$ ", console, flags=re.MULTILINE)
    assert not before, "a console block begins with `$ `"
    for step in steps:
        command, *lines = step.splitlines(keepends=True)
        while lines and not is_whole(command):
            command += lines.pop(0)
        yield command, "".join(lines)


class Session:
    """A reader who types a page's examples: one shell, one Python, and a daemon."""

    def __init__(self, private: Path) -> None:
        self.private = private  # For what the examples should not see.
        self.address = f"127.0.0.1:{free_port()}"
        self.daemon = ExitStack()
        self.names: dict[str, Any] = {"__name__": "__main__"}
        self.status = 0

    def prepare(self) -> dict[str, str]:
        """Fills the current folder, and returns the variables to add to the environment."""
        shutil.copytree(ROOT / "config", "config")
        for name in "docker", "proto", "tests":
            Path(name).symlink_to(ROOT / name)
        for folder in Path("build"), self.private / "bin", self.private / "go/src":
            folder.mkdir(parents=True)
        Path("build/exampled").symlink_to(BINARY)
        (self.private / "bin/exampled").symlink_to(BINARY)
        (self.private / "state").touch()
        (self.private / ".curlrc").write_text("no-progress-meter\n")  # As on a terminal.
        # Go takes this folder as the module "recipe", and protobuf from Debian, with no download.
        (self.private / "go/src/recipe").symlink_to(Path.cwd())
        return {
            "PATH": f"{self.private}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(COMPILED_PACKAGE),
            "EXAMPLED_LISTEN": self.address,
            "CURL_HOME": str(self.private),
            "no_proxy": "*",
            "GOPATH": f"{self.private}/go:/usr/share/gocode",
            "GO111MODULE": "off",
        }

    def serve(self, *arguments: str, **variables: str) -> None:
        """Puts a daemon with these arguments in the place of the one that runs."""
        assert not any(word.startswith("--listen") for word in arguments), "it needs its own test"
        self.daemon.close()
        daemon = Daemon(BINARY, *arguments, listen=self.address, env=variables)
        self.client = self.daemon.enter_context(daemon)

    def serve_as_typed(self, command: str) -> str:
        """What `serve` or `ui` has printed once it is ready. Only the daemon keeps running."""
        words = shlex.split(command.replace("\\\n", " "), comments=True)
        at = next(index for index, word in enumerate(words) if word in ("serve", "ui"))
        variables = dict(word.split("=", 1) for word in words[: at - 1])
        arguments = [word for word in words[at + 1 :] if word != "&"]
        self.status = 0
        if words[at] == "ui":
            with Viewer(BINARY, *arguments, env=variables) as viewer:
                assert viewer.report().status == 200
                return viewer.page
        self.serve(*arguments, **variables)
        return self.client.log

    def shell(self, script: str) -> str:
        """What a script prints. Its variables, its folder and `$?` carry over to the next."""
        state = self.private / "state"
        save = f'{{ declare -px; printf "cd %q\\n" "$PWD"; }} > {state}'
        whole = f"set -a; . {state}; trap '{save}' EXIT; (exit {self.status})\n{script}"
        done = subprocess.run(
            ["bash", "-c", whole],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        self.status = done.returncode
        assert "Sanitizer" not in done.stdout, done.stdout
        return done.stdout

    def check(self, code: str, shown: str, printed: str) -> None:
        printed = printed.replace(self.address, SHOWN_ADDRESS)
        assert shows(shown, printed), f"{code}\nThe page shows:\n{shown}\nIt printed:\n{printed}"

    def run_console(self, code: str) -> None:
        for command, shown in steps_of(code):
            shown = shown.replace(self.address, SHOWN_ADDRESS)
            if SERVE.match(command):
                self.check(command, shown or "...", self.serve_as_typed(command))
                continue
            printed = self.shell(command)
            self.check(command, shown, printed)
            # A command may fail only if the page shows what it says.
            assert self.status == 0 or shown.strip(". \n"), f"{command} failed:\n{printed}"

    def run_sh(self, code: str) -> str:
        printed = ""
        for part in SERVE.split(code):
            if SERVE.match(part):
                self.serve_as_typed(part)
            else:
                printed += self.shell(f"set -e\n{part}")
                assert self.status == 0, f"{part} failed:\n{printed}"
        return printed

    def run_program(self, language: str, code: str) -> str:
        if language == "sh":
            return self.run_sh(code)
        if language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(code, self.names)
            return printed.getvalue()
        Path(COMPILERS[language][-1]).write_text(code)
        return subprocess.check_output(COMPILERS[language], text=True)

    def check_json(self, code: str) -> None:
        """The product must take it as a spec, as a configuration or as a request."""
        Path("example.json").write_text(code)
        refusals = []
        for command in "spec", "serve --check --config":
            refusals.append(self.shell(f"exampled {command} example.json"))
            if self.status == 0:
                return
        route = "/v1/parse" if '"spec"' in code else "/v1/specs/demo/parse"
        reply = self.client.post(route, code.encode(), JSON)
        assert reply.status == 200, "".join([*refusals, reply.body.decode()])

    def run(self, block: Block) -> None:
        code = block.code.replace(SHOWN_ADDRESS, self.address)
        if block.file:
            Path(block.file).write_text(code)
        elif block.language == "console":
            self.run_console(code)
        elif block.language == "json":
            self.check_json(code)
        else:
            self.check(code, block.output or "...", self.run_program(block.language, code))


def run_page(page: str) -> None:
    """Runs the page's blocks in order, but for those that are marked for another test."""
    run_blocks([block for block in blocks_of(page) if not block.test and not block.not_run], {})


def run_blocks(blocks: list[Block], files: Mapping[str, bytes]) -> None:
    """Runs the blocks in a scratch folder, to which these files are added."""
    with ExitStack() as stack:
        private = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="exampled-")))
        (private / "work").mkdir()
        stack.callback(os.chdir, Path.cwd())
        os.chdir(private / "work")
        for name, data in files.items():
            Path(name).write_bytes(data)
        session = Session(private)
        stack.enter_context(mock.patch.dict(os.environ, session.prepare()))
        stack.enter_context(session.daemon)
        session.serve("--config", "config/exampled.json")
        for block in blocks:
            try:
                session.run(block)
            except Exception as error:
                raise AssertionError(f"{block.place}: {error}") from error


if __name__ == "__main__":
    run_page(sys.argv[1])
