"""Commands here are only judged. The one test that starts bash gives it no program to run."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress
from shlex import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.config import Home
from kairos.errors import Refusal
from kairos.workspace.places import Places
from kairos.workspace.readonly import is_read_only
from kairos.workspace.screening import screen
from kairos.workspace.syntax import parse

READING = r"""
ls -la 文档
cat "a b.txt" | grep -c 'rm -rf' 2>/dev/null
wc -l *.py && echo "done; rm x"
grep -rn "end$" . 2>&1
grep -E 'a{2}$' x
find . -name '*.py' -type f
sort -rn < a | uniq -c | head -5
sed -n '1,20p' a.py
git log --oneline -5
cd src; ls
cat a\ b.txt
date +%F
echo "reboot" '$(rm x)'
""".strip().split("\n")
CHANGING = r"""
ls; rm x
cat a > b
cat a >> b
cat a &> b
cat a >& b
cat a >| b
> b
find . -delete
find . -dele"te"
find . '-del'\ete
find . -{delete,print}
find . >/dev/null -delete
find . -name x -exec touch {} +
echo $(touch x)
echo "`touch x`"
echo "${a:=b}"
cat <(touch x)
ls & touch x
ls | tee x
PATH=. ls
./ls
sort -ro out a
sort --out=x a
uniq a b
sed -i s/a/b/ x
sed -n 1p -i x
sed -n 'w x' a
awk 'BEGIN{print > "x"}'
git -c core.pager=x log
git diff --output=x
git commit -m x
python3 -c 'print(1)'
cat < /dev/tcp/localhost/9
ls() { touch x; }
rm -f a.txt
""".strip().split("\n")
DESTRUCTIVE = r"""
rm -rf /
rm -r -f build
/bin/rm --recursive ~
\rm -fR .
r'm' "-rf" x
'r'\m -rf x
$'\x72m' -rf x
rm >/dev/null -rf x
X="rm -rf"; $X data
rm -f ~/*
find / -name a -delete
find . -exec rm -rf {} +
ls | xargs -n 1 rm -r
mkfs.ext4 /dev/sda1
dd if=/dev/zero of=/dev/sda
echo x > /dev/nvme0n1
:(){ :|:& };:
sudo ls
shutdown -h now
chmod -R 777 /
kill -9 -1
git -C a reset --hard
git push -f
RD /S /Q data
python3 -c "import shutil; shutil.rmtree('a')"
python3 -c "import os; os.system('rm -rf a')"
node -e "fs.rmSync('a', {recursive: true})"
""".strip().split("\n")
JOINS = ["{}; ls", "ls && {}", "ls || {}", "ls\n{}", "ls # note\n{}", "ls\r\n{}", "  {}\n\n"]
JOINS += ["ls | sort | head\n{}\nls 2>/dev/null", "ls | sort | head # note \\\n{} 2>/dev/null"]
NESTS = ["echo $( {}\n)", "( {}\n)", "if ls; then {}\nfi", "for a in b; do {}\ndone", "cat <({}\n)"]
RUNNERS = ["sh -c {}", "env A=1 timeout 5 bash -lc {}", "eval {}", "bash <<< {}", "trap {} EXIT"]


@pytest.fixture(scope="module")
def nowhere(tmp_path_factory):
    return Places(Home(tmp_path_factory.mktemp("home")).create(), [])


def wrapped(command, layers):
    for layer in layers:
        command = layer.format(quote(command) if layer in RUNNERS else command.strip())
    return command


@pytest.mark.parametrize("command", READING)
def test_a_command_that_only_reads_is_known_as_such(nowhere, command):
    screen(command, nowhere)
    assert is_read_only(command)


@pytest.mark.parametrize("command", [*CHANGING, "find . -dele\\\nte", "ls 'open", "ls\rtouch x", "# ls"])
def test_anything_else_may_run_but_is_not_read_only(nowhere, command):
    screen(command, nowhere)
    assert not is_read_only(command)


@pytest.mark.parametrize("command", [*DESTRUCTIVE, "r\\\nm -rf x", "sh <<EOF\nrm -rf x\nEOF"])
def test_a_destructive_command_is_refused(nowhere, command):
    with pytest.raises(Refusal, match="同意了也不行"):
        screen(command, nowhere)


@given(st.lists(st.sampled_from(READING), min_size=1), st.sampled_from(["; ", " && ", " | ", "\n"]))
def test_readers_joined_are_a_reader(commands, joint):
    assert is_read_only(joint.join(commands))


@settings(max_examples=300)
@given(
    st.sampled_from(CHANGING + DESTRUCTIVE), st.lists(st.sampled_from(JOINS + NESTS + RUNNERS), max_size=3)
)
def test_no_company_makes_a_change_read_only(command, layers):
    assert not is_read_only(wrapped(command, layers))


@settings(max_examples=300)
@given(st.sampled_from(DESTRUCTIVE), st.lists(st.sampled_from(JOINS + NESTS + RUNNERS), max_size=3))
def test_no_wrapping_hides_a_destructive_command(nowhere, command, layers):
    with pytest.raises(Refusal):
        screen(wrapped(command, layers), nowhere)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*" \n;|&<>()'\"`$\\{}#=~*/.猫", "ls ", "sh ", "-c ", "cd ", "<<", "$'", "\\x"]))
)
def test_any_jumble_is_judged_without_a_crash(nowhere, pieces):
    text = "".join(pieces)
    with suppress(Refusal):
        screen(text, nowhere)
    assert not is_read_only(f"touch x\n{text}")


NAMING = """PATH=/nonexistent; exec 3>&1; command_not_found_handle() { echo "@${1//$'\\n'/}@" >&3; }\n"""
PIECES = [
    "a ",
    "b ",
    "c",
    "x | y | z ",
    " ",
    "\n",
    "\n",
    ";",
    "|",
    "&&",
    "2>&1 ",
    "\\",
    "#",
    "'",
    '"',
    "''",
    "猫",
]
PIECES += ["\u3000", "]", "\t"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs bash 4")
@settings(max_examples=250)
@given(st.lists(st.sampled_from(PIECES), min_size=2, max_size=12).map("".join))
def test_plain_text_runs_in_bash_no_command_that_the_parser_missed(nowhere, text):
    script = parse(text)
    if script.plain:
        line = [shutil.which("bash"), "-c", NAMING + text]
        ran = subprocess.run(line, cwd=nowhere.workspace, capture_output=True, stdin=subprocess.DEVNULL)
        found = {each.words[0].replace("\n", "") for each in script.commands}
        assert set(re.findall("@(.*?)@", ran.stdout.decode())) <= found


@pytest.mark.parametrize(
    ("command", "name", "script"),
    [
        ("bash -e a.sh", "a.sh", "\ufeffrm -rf data\r\n"),
        ("./a", "a", "#!/bin/sh\nclean() { rm -rf data; }\nclean"),
        (". a.sh", "a.sh", "rm -rf data"),
        ("sh < a.sh", "a.sh", "rm -rf data"),
        ("cd sub && sh a.sh", "sub/a.sh", "rm -rf data"),
        ("sh outer.sh", "inner.sh", "rm -rf data"),
        ("python3 -u a.py", "a.py", "from shutil import rmtree\nrmtree('data')"),
        ("uv run a.py", "a.py", "import subprocess\nsubprocess.run([\n 'rm',\n '-rf', target])"),
        ("python -m pkg.a", "pkg/a.py", "import os\nline = f'rm -rf {x}'\nos.system(line)"),
        ("./a", "a", "#!/usr/bin/env python3\nimport shutil\nshutil.rmtree('data')"),
        ("node a.js", "a.js", "require('child_process').execSync(`rm -rf data`)"),
        ("make", "Makefile", ".PHONY: all\nall: tidy\n\tcc a.c\ntidy:\n\t$(RM) -r data\n"),
        ("make clean", "Makefile", "clean:\n\t@rm -rf data\n"),
        ("npm run clean", "package.json", '{"scripts": {"clean": "rm -rf data"}}'),
    ],
)
def test_a_destructive_script_is_refused_without_being_quoted(desk, command, name, script):
    desk.put("outer.sh", "sh outer.sh; sh inner.sh")
    desk.put(name, script)
    with pytest.raises(Refusal, match="要运行的脚本会整个删掉文件夹") as refusal:
        desk.ask("run_shell", command=command)
    assert "data" not in str(refusal.value)


@pytest.mark.parametrize(
    "command",
    [
        "python3 a.py notes.txt > out.txt",
        "python3 a.py > a.log; sh ok.sh",
        "cat notes.txt | python3 -m json.tool",
        "echo .env >> .gitignore",
        "cd sub && ls .. && echo x > ../out.txt && cd ..",
        "command -v sudo",
        "make -j 4",
        "find . -exec rm {} \\; -print",
        "ls | xargs grep sudo",
        "npm test",
        "ls * --exclude=.env > list",
    ],
)
def test_ordinary_work_is_not_mistaken_for_harm(desk, command):
    desk.put("a.py", "# never rm -rf or rmtree(x)\nprint('rm -rf /', '{}'.format(1))")
    desk.put("Makefile", "all:\n\tcc a.c\n\nclean:\n\trm -rf build\n")
    desk.put("package.json", '{"scripts": {"test": "jest", "clean": "rm -rf build"}}')
    for name in ("notes.txt", ".env", "sub/a"):
        desk.put(name, "rm -rf /")
    desk.put("ok.sh", "# rm -rf /\necho 'rm -rf /'")
    assert command in desk.ask("run_shell", command=command)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cat a.sh | bash", "管道"),
        ("cat a.sh | bash -s x", "管道"),
        ("bash <(cat a.sh)", "管道"),
        ('sh -c "$(cat a.sh)"', "管道"),
        ("echo ls > a.sh; sh ./a.sh", "一边写"),
        ("cat .env", "密钥"),
        ("cat .e*", "密钥"),
        ("echo A=1 > new.env", "密钥"),
        ("cp ../kairos.db .", "只有 workspace/"),
        ("cd .. && ls", "只有 workspace/"),
        ("echo x >> ../memory/CORE.md", "只有 workspace/"),
        ("ls \x1b[2K", "控制字符"),
        ("ls " * 3000, "太长"),
        (" ", "空的"),
    ],
)
def test_what_cannot_be_checked_or_names_a_secret_is_refused(desk, command, cause):
    desk.put(".env", "KEY=1")
    with pytest.raises(Refusal, match=cause):
        desk.ask("run_shell", command=command)
