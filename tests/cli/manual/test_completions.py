"""Each shell is asked what it would offer for a command line."""

import re

import pytest
from support.harness import needs, run, write

# Words are split as readline splits them, which makes '=' a word of its own.
BASH = r"""
source "$1"
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_cupack
printf '%s\n' "${COMPREPLY[@]}"
"""

# zsh completes only at a terminal. Every match passes through compadd, which is made to log it.
ZSH = r"""
zmodload zsh/zpty
cat > ${1:h}/.zshrc <<'RC'
fpath=($ZDOTDIR $fpath)
autoload compinit && compinit -u -D
compadd() {
  local -a found
  [[ ${@[1,(i)(-|--)]} == *-[OAD]\ * ]] || builtin compadd -A found "$@"
  print -rl -- $found >> $ZDOTDIR/matches
  builtin compadd "$@"
}
offer() { _main_complete; compstate[list]=; compstate[insert]=; print FINI''SHED }
zle -C offer complete-word offer
bindkey '^I' offer
print REA''DY
RC
export ZDOTDIR=${1:h}
zpty shell zsh --no-globalrcs -i
zpty -r shell output '*READY*'
zpty -w -n shell "$2"$'\t'
zpty -r shell output '*FINISHED*'
zpty -d shell
cat ${1:h}/matches 2>/dev/null || true
"""

SHELLS = {
    "bash": ["bash", "-c", BASH, "bash"],
    "fish": ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]"],
    "zsh": ["zsh", "-f", "-c", ZSH, "zsh"],
}


@pytest.fixture(params=[pytest.param(name, marks=needs(name)) for name in SHELLS])
def offered(request, cupack, tmp_path):
    home = write(tmp_path / "home", {"_cupack": cupack("completions", request.param).stdout})
    folder = write(tmp_path / "here", {"my-folder/file": "", "my key.pub": ""})

    def complete(line):
        (home / "matches").unlink(missing_ok=True)
        command = [*SHELLS[request.param], home / "_cupack", line]
        result = run(*command, cwd=folder, env={"HOME": home, "TERM": "xterm"}, timeout=60)
        assert result.stderr == ""
        words = (line.split("\t")[0].replace("\\", "") for line in result.stdout.splitlines())
        return {word.rstrip("/").split("=")[-1] for word in words if word}

    return complete


def test_commands_are_offered_but_not_hidden_ones(offered, cupack):
    listed = set(re.findall(r"^  (\w+)  ", cupack("--help").stdout, re.MULTILINE))
    assert offered("cupack ") == listed | {"completions"}
    assert offered("cupack cache ") == {"gc", "import", "stats", "verify"}


def test_options_are_those_of_the_command(offered):
    assert offered("cupack build --shar") == {"--shard", "--share-ptx"}
    assert offered("cupack verify --shar") == set()
    assert offered("cupack cache stats --js") == {"--json"}


def test_values_are_of_the_kind_that_is_taken(offered):
    assert offered("cupack completions ") == {"bash", "fish", "zsh"}
    assert offered("cupack build --engine ") == {"nvcc", "staged"}
    assert offered("cupack build --engine=st") == {"staged"}
    assert offered("cupack build -o my") == {"my-folder"}
    assert offered("cupack verify --pubkey my") == {"my-folder", "my key.pub"}
    assert offered("cupack build --variant my") == set()


def test_an_unknown_shell_is_refused(cupack):
    assert "bash, fish, zsh" in cupack("completions", "csh", code=2).stderr
