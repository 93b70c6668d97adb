import os
import subprocess
import sys
from pathlib import Path

import pytest
from texts import STEMS, json_lines, said


def test_the_chat_model_learns_to_stop(tmp_path):
    pytest.importorskip("trl")
    chats = [said(f"Do you {one} or {other}?", f"I {one}.") for one in STEMS[:16] for other in STEMS[16:32]]
    (tmp_path / "chats.jsonl").write_bytes(json_lines(chats, "messages"))
    script = Path(__file__).parent.parent / "examples/chat_model.py"
    command = [sys.executable, script, "chats.jsonl", "--vocab-size", "290", "--steps", "40", "--prompts", "5"]
    environment = {**os.environ, "HF_HOME": str(tmp_path / "cache"), "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.endswith("5 of 5 replies ended on EOS\n"), done.stderr
