"""One sitting of a real vision model, behind a real chat-completions server on loopback.

    python benchmarks/vision_judge.py SNAPSHOT VENV

SNAPSHOT is a grading with the pack island. VENV holds torch, pillow and transformers[serving].
"""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from worldseal.grader import judges
from worldseal.grader.cli.opinions import show_opinions

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
START_S = 600
SMALL = {
    "repeats": 1,
    "attempts": 2,
    "batch_size": 1,
    "frames": 1,
    "frame_width": 512,
    "max_source_chars": 1500,
    "witnesses": {"agent_steps": 2},
}


def fetch(venv: Path, folder: Path) -> None:
    """The model, set to see a picture as one tile and not as seventeen, which a CPU cannot bear."""
    code = (
        "from huggingface_hub import snapshot_download as get;"
        f"print(get({MODEL!r}, ignore_patterns=['onnx/*']))"
    )
    cached = subprocess.check_output([venv / "bin" / "python", "-c", code], text=True).strip()
    shutil.copytree(cached, folder)
    file = folder / "preprocessor_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"do_image_splitting": False}))


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    for _ in range(START_S):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        if server.poll() is not None:
            break
        time.sleep(1)
    sys.exit("the server did not start")


def main(snapshot: str, venv: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        fetch(venv, work / MODEL)
        judge = {
            "name": "smolvlm",
            "model": f"openai:{MODEL}",
            "base_url": f"http://127.0.0.1:{port}/v1",
            "concurrency": 1,
            "settings": {"temperature": 0, "max_tokens": 60},
        }
        (panel := work / "judge.yaml").write_text(json.dumps({"judges": [judge], **SMALL}))
        serve = [venv.absolute() / "bin" / "transformers", "serve", MODEL, "--dtype", "float32"]
        with subprocess.Popen(
            [*serve, "--host", "127.0.0.1", "--port", str(port)], cwd=work
        ) as server:
            try:
                wait_for(server, port)
                (opinions,) = judges.judge(snapshot, panel, fresh=True, progress=print)
            finally:
                server.terminate()
    show_opinions(opinions)
    outcomes: Counter[tuple[str, str]] = Counter()
    for file in sorted(Path(opinions["path"]).glob("operator/judgment-*.json")):
        judgment = json.loads(file.read_bytes())
        outcomes[judgment["kind"], judgment["missing"] or "given"] += 1
        print(judgment["kind"], [turn["reply"] or turn["flaw"] for turn in judgment["turns"]])
    for (kind, outcome), count in outcomes.items():
        print(f"{kind}: {count} {outcome}")
    frames = [frame for one in opinions["witnesses"] for frame in one["frames"]]
    right = sum(frame["named"] == frame["surveyed"] for frame in frames)
    print(f"the blind pass named {right} of {len(frames)} frames as the survey did")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
