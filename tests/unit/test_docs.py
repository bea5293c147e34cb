"""The README and the docs name only pages, headings, commands and options that exist."""

import re

import click
import pytest

from tests.support import ROOT
from worldseal.grader.cli import cli

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))
FENCED = re.compile(r"^```.*?^```", re.S | re.M)
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
# Options of other programs that the prose names without the program.
FOREIGN = {"--max-tokens", "--retry-on-error"}

each_page = pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)


def links(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"\s]+)', FENCED.sub("", page.read_text()))
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(command=cli, words=()):
    """Each command's words, with its options."""
    context = click.Context(command)
    options = {name for one in command.get_params(context) for name in one.opts}
    found = {words: options}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), (*words, name))
    return found


def unknown(text):
    """The subcommands and options in a page's code that `worldseal` does not have."""
    known = commands()
    groups = {words[:-1] for words in known if words}
    blocks = (re.sub(r"\\?\n +(?=[\[-])", " ", block) for block in FENCED.findall(text))
    lines = [part for block in blocks for part in re.split(r"\n|&&| # .*", block)]
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", FENCED.sub("", text))]
    # In prose, `verify --recheck` stands for `worldseal verify --recheck`.
    lines += [
        f"worldseal {one}" if (one.split()[0],) in known and " -" in one else one for one in spans
    ]
    wrong = set()
    for line in lines:
        if call := re.match(r"[\s$]*(?:- run: )?worldseal (.*)", line):
            words = ()
            for word in call[1].split():
                if words in groups and not word.startswith("-"):
                    words += (word,)
            named = set(OPTION.findall(call[1]))
            wrong |= named - known[words] if words in known else {" ".join(words)}
    alone = {name for span in spans if span.startswith("--") for name in OPTION.findall(span)}
    return wrong | (alone - FOREIGN).difference(*known.values())


@each_page
def test_links_and_anchors_resolve(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_and_options_exist(page):
    assert unknown(page.read_text()) == set()


def test_a_wrong_command_or_option_is_found():
    block = "```\n$ worldseal pack lint && worldseal show ID\n   [--replay]  # --a\n```\n"
    prose = "`verify --recheck`, `diff --junit`, `worldseal grad`, `--jobz N`, `b3sum --check`"
    assert unknown(block + prose) == {"pack lint", "--replay", "--junit", "grad", "--jobz"}


def test_the_readme_leads_to_every_page_and_the_pages_to_every_command():
    assert set(PAGES) <= {ROOT / path for path, _ in links(README)}
    manual = " ".join("".join(page.read_text() for page in PAGES).split())
    assert [one for one in commands() if " ".join(("worldseal", *one)) not in manual] == []
